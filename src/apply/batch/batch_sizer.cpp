#include "batch_sizer.h"

#include <algorithm>

namespace trailkeep::apply {
namespace {

constexpr uint64_t kMostChangesByDefault = 100'000;
// Small, so that the database is not kept waiting for the first batch.
constexpr uint64_t kChangesAtFirst = 2'000;
constexpr uint64_t kMostChangesWrittenSingly = 200;
constexpr uint64_t kShrinkBy = 4;
// Until its commit, each update of a row has to step over all the versions before it.
constexpr uint64_t kMostUnmergedUpdates = 3'000;

}  // namespace

BatchSizer::BatchSizer(std::optional<uint64_t> most_changes)
    : most_(most_changes.value_or(kMostChangesByDefault)), limit_(std::min(most_, kChangesAtFirst)) {}

bool BatchSizer::should_commit(const Extent& uncommitted) const {
  return uncommitted.changes >= limit_ || uncommitted.unmerged_updates >= kMostUnmergedUpdates ||
         uncommitted.has_deferred_checks;
}

// A large transaction gets a commit of its own, so that no other is rolled back with it. Nor is what has been
// foreseen to be rolled back with what has not.
bool BatchSizer::should_commit_before(const Extent& uncommitted, Position begin, uint64_t records) const {
  const bool leaves_probed =
      probed_until_ && uncommitted.last_change <= *probed_until_ && begin > *probed_until_;
  return uncommitted.transactions > 0 && (begin == fence_ || records > limit_ || leaves_probed);
}

void BatchSizer::sent(Position end) {
  if (small_until_ && end <= *small_until_) return;
  small_until_.reset();
  limit_ = std::min(most_, limit_ * 2);
}

void BatchSizer::resumed(Position committed) {
  if (single_ && committed > single_->second) single_.reset();
  conflicts_.erase(conflicts_.begin(), conflicts_.lower_bound(committed));
}

bool BatchSizer::narrow(const BatchFailure& failure) {
  const Extent& failed = failure.extent;
  const size_t known = conflicts_.size();
  conflicts_.insert(failure.conflicts.begin(), failure.conflicts.end());
  if (conflicts_.size() > known) {
    probed_until_ = failed.last_change;
    return true;
  }
  const bool was_written_singly =
      single_ && single_->first <= failed.first_change && failed.last_change <= single_->second;
  if (failed.changes == 0 || (was_written_singly && (failed.transactions <= 1 || failed.changes == 1)))
    return false;
  small_until_ = failed.last_change;
  if (failed.transactions > 1 && failed.changes > kMostChangesWrittenSingly) {
    limit_ = failed.changes / kShrinkBy;
  } else if (single_ && failed.last_change <= single_->second) {
    // Each write passed on its own, so the commit is what fails.
    limit_ = 1;
    single_->first = std::min(single_->first, failed.first_change);
  } else {
    single_ = {single_ ? std::min(single_->first, failed.first_change) : failed.first_change,
               failed.last_change};
  }
  return true;
}

}  // namespace trailkeep::apply
