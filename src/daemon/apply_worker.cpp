#include "apply_worker.h"

#include "trailkeep/base/log.h"
#include "trailkeep/operations/advice.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::daemon {

ApplyWorker::ApplyWorker(const Context& context, const params::ReplicatSpec& group,
                         const apply::StartPoint& start)
    : context_(context),
      group_(group),
      applier_(group, {}, {.start = start, .stop = context.stop}),
      reporter_(group, applier_.progress()) {
  if (context.once) return;
  watch_.emplace(context.loop, group.trail, [this] { wake(); });
  if (group.purge.while_running) purger_.emplace(group);
}

void ApplyWorker::attempt() {
  try {
    while (step()) {
    }
  } catch (const Error&) {
    note(Phase::NotConnected);
    throw;
  }
}

// False once there is no more to do.
bool ApplyWorker::step() {
  using Kind = apply::Step::Kind;
  const apply::Step step = applier_.step();
  ++steps_;
  note(step.kind == Kind::Idle ? Phase::AtEnd : Phase::Busy);
  if (step.kind == Kind::Busy) return true;
  ++rests_;
  if (step.kind == Kind::Ended) return false;

  if (!applier_.reader().found_a_file()) {
    const std::string first = applier_.reader().path_of(0);
    if (context_.once) fail(errors::kTrailMissing, "the trail has no file, such as {}", first);
    if (!std::exchange(said_waiting_, true))
      log::info("waiting for the trail's first file, such as {}", first);
  }
  if (context_.once) return false;

  std::unique_lock lock(mutex_);
  signal_.wait_until(lock, context_.stop, step.wake_at.value_or(real_clock().now() + std::chrono::hours(1)),
                     [this] { return woken_; });
  woken_ = false;
  return true;
}

void ApplyWorker::wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  signal_.notify_one();
}

void ApplyWorker::note(Phase phase) {
  const std::lock_guard lock(mutex_);
  noted_pulse_ = applier_.progress().pulse;
  phase_ = phase;
  if (phase == Phase::AtEnd) at_end_at_ = real_clock().now();
}

// A step can take long, and meanwhile the pulse shows that the applier has connected, or has found work.
ApplyWorker::Phase ApplyWorker::phase() const {
  const std::lock_guard lock(mutex_);
  return applier_.progress().pulse == noted_pulse_ ? phase_ : Phase::Busy;
}

bool ApplyWorker::is_working() const { return phase() != Phase::NotConnected; }

void ApplyWorker::describe(operations::Status& status) const {
  const apply::Progress& progress = applier_.progress();
  status.at_eof = phase() == Phase::AtEnd;
  status.transaction_records = progress.transaction_records;
  status.transaction_changes = progress.transaction_changes;
  status.counts = progress.counts();
  note_checkpoint(status, progress.checkpoint(), "process");
  const std::lock_guard lock(mutex_);
  // After a quiet time the last commit is old, but what waits now was not in the trail a moment ago.
  if (at_end_at_ > status.checkpoint_at) status.lag = time_since(at_end_at_, status);
}

void ApplyWorker::tick(const operations::Status& status) {
  reporter_.tick();
  if (purger_) purger_->tick(status);
}

std::string ApplyWorker::finish() {
  applier_.save_checkpoint_file();
  return reporter_.summary();
}

std::string ApplyWorker::explain(const Error& error) const {
  return operations::with_advice(group_, applier_.progress().checkpoint(), error);
}

}  // namespace trailkeep::daemon
