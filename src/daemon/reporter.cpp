#include "reporter.h"

#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::daemon {
namespace {

using mapping::Count;
using operations::list_counts;

constexpr auto kLargeTransactionLogInterval = std::chrono::seconds(10);

}  // namespace

double Reporter::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
}

std::string Reporter::transaction_in_hand() const {
  const uint64_t records = progress_.transaction_records;
  if (records == 0) return "";
  return fmt::format("a transaction of {} records so far, {} applied", records,
                     progress_.transaction_changes.load());
}

std::string Reporter::status() const {
  const uint64_t changes = progress_.counts()[Count::Changes];
  const std::string large = transaction_in_hand();
  return fmt::format("{} changes, {:.0f} a second{}{}", changes, static_cast<double>(changes) / seconds(),
                     large.empty() ? "" : "; ", large);
}

void Reporter::tick() {
  const SteadyTime now = std::chrono::steady_clock::now();
  const mapping::Counts counts = progress_.counts();
  const uint64_t changes = counts[Count::Changes];
  if ((group_.report_interval && now - reported_at_ >= *group_.report_interval) ||
      (group_.report_every_records && changes - reported_changes_ >= *group_.report_every_records)) {
    log::info("{}", status());
    reported_at_ = now;
    reported_changes_ = changes;
  }
  if (counts[Count::Repeated] > noted_[Count::Repeated]) {
    log::info("skipped {} changes that the trail repeats", counts[Count::Repeated] - noted_[Count::Repeated]);
  }
  if (changes != noted_[Count::Changes] || progress_.transaction_records == 0) transaction_reported_at_ = now;
  if (now - transaction_reported_at_ >= kLargeTransactionLogInterval) {
    log::info("in {}", transaction_in_hand());
    transaction_reported_at_ = now;
  }
  if (changes != noted_[Count::Changes]) note_file();
  noted_ = counts;
}

void Reporter::note_file() {
  const std::optional<trail::Cursor> cursor = progress_.checkpoint().cursor;
  if (cursor && std::exchange(seqno_, cursor->position.seqno) != cursor->position.seqno)
    log::info("the checkpoint is in file {} of {}", cursor->position.seqno, group_.trail);
}

std::string Reporter::summary() const {
  const apply::Progress::Report report = progress_.report();
  std::string text =
      fmt::format("{}: read {} in {}, in {:.2f} s", group_.name,
                  operations::count_of(report.counts[Count::Changes], "change"),
                  operations::count_of(report.counts[Count::Transactions], "transaction"), seconds());
  if (const std::string others = list_counts(report.counts, Count::Ddl, Count::BeforeStart);
      !others.empty()) {
    text += "; " + others;
  }
  for (const auto& [pair, counts] : report.tables) {
    text += fmt::format("\n  {} -> {}: {}", printable(pair.source), printable(pair.target),
                        list_counts(counts, Count::Inserts, Count::ReplacedCharacters));
  }
  return text;
}

}  // namespace trailkeep::daemon
