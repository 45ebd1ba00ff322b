#include "producer_worker.h"

#include "trailkeep/apply/checkpoint_match.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::daemon {
namespace {

// An idle worker hears from its peer every second. After this, what it last heard says nothing of the
// present.
constexpr std::chrono::seconds kLongestIdleBeat{5};

apply::Checkpoint checkpoint_of(const trail::WorkerControl::Facts& facts) {
  apply::Checkpoint checkpoint{.commit_time = facts.commit_time};
  if (!facts.position) return checkpoint;
  checkpoint.revision = 1;
  checkpoint.cursor = {*facts.position};
  if (!facts.csn.empty()) checkpoint.csn.emplace(facts.csn);
  checkpoint.totals[mapping::Count::Transactions] = facts.transactions;
  checkpoint.totals[mapping::Count::Changes] = facts.changes;
  checkpoint.written_at = facts.confirmed_at.value_or(Instant());
  return checkpoint;
}

}  // namespace

ProducerWorker::ProducerWorker(const Context& context, std::function<void(trail::WorkerControl&)> work)
    : context_(context), work_(std::move(work)), worker_(context.stop) {
  if (context.group.role() == params::Role::Pump)
    watch_.emplace(context.loop, context.group.trail, [this] { worker_.wake(); });
}

void ProducerWorker::attempt() {
  try {
    work_(worker_);
    is_done_ = true;
  } catch (const trail::WorkerControl::Stopped&) {
    return;
  } catch (const Error&) {
    worker_.update([&](trail::WorkerControl::Facts& facts) {
      const bool has_advanced = done_at_failure_.exchange(facts.deliveries) != facts.deliveries;
      if (has_advanced || facts.at_end) {
        ++milestones_;
        vain_attempts_ = 0;
      } else if (facts.is_connected) {
        ++vain_attempts_;
      }
      facts.is_connected = facts.at_end = false;
      facts.activity.clear();
    });
    throw;
  }
}

// Connecting proves little once it has led nowhere twice.
bool ProducerWorker::is_working() const {
  const trail::WorkerControl::Facts facts = worker_.facts();
  return facts.is_connected && (vain_attempts_ < 2 || facts.at_end || facts.deliveries != done_at_failure_);
}

void ProducerWorker::describe(operations::Status& status) const {
  const trail::WorkerControl::Facts facts = worker_.facts();
  note_checkpoint(status, checkpoint_of(facts), "process");
  status.at_eof = facts.at_end && time_since(status.progress_at, status) < kLongestIdleBeat;
  if (status.at_eof) status.lag_at_checkpoint = std::chrono::milliseconds(0);
  if (at_end_at_ > status.commit_time) status.lag = time_since(at_end_at_, status);
  status.counts = status.totals;
  status.retained_wal_bytes = facts.retained_wal_bytes;
  status.activity = facts.activity;
  status.warnings = facts.warnings;
}

void ProducerWorker::tick(const operations::Status& status) {
  if (status.at_eof) at_end_at_ = status.progress_at;
  if (worker_.facts().position != saved_position_) save_checkpoint();
  if (!context_.once) log::show_status(status.activity);
}

// The checkpoint file is for `info` and for purging; nothing resumes from it.
void ProducerWorker::save_checkpoint() {
  const params::GroupSpec& group = context_.group;
  const trail::WorkerControl::Facts facts = worker_.facts();
  if (!facts.position) return;
  saving_.attempt([&] {
    // Taken as a file is entered, so that one which replaces it later is not vouched for.
    if (!group.trail.empty() && (!saved_position_ || saved_position_->seqno != facts.position->seqno)) {
      const trail::Reader reader(worker_.disk(), {.trail = group.trail});
      file_identity_ = apply::identity_of_file(worker_.disk(), reader.path_of(facts.position->seqno));
    }
    apply::Checkpoint checkpoint = checkpoint_of(facts);
    checkpoint.cursor->file_identity = file_identity_;
    write_checkpoint_file(worker_.disk(), apply::checkpoint_path(group.state_dir, group.name), checkpoint);
    saved_position_ = facts.position;
  });
}

std::string ProducerWorker::finish() {
  save_checkpoint();
  // The source's log keeps growing, so `info` asks the source.
  worker_.update([](trail::WorkerControl::Facts& facts) { facts.retained_wal_bytes.reset(); });
  if (!is_done_) return "";
  const trail::WorkerControl::Facts facts = worker_.facts();
  return fmt::format("{}: {} changes in {} transactions, up to CSN {}", context_.group.name, facts.changes,
                     facts.transactions, facts.csn);
}

}  // namespace trailkeep::daemon
