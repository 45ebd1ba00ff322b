#include "batch_sizer.h"

#include <algorithm>

namespace trailkeep::apply {
namespace {

constexpr uint64_t kMostChangesByDefault = 100'000;
// Small, so that the database is not kept waiting for the first batch.
constexpr uint64_t kChangesAtFirst = 2'000;
// Until its commit, each update of a row has to step over all the versions before it.
constexpr uint64_t kMostUnmergedUpdates = 3'000;

}  // namespace

BatchSizer::BatchSizer(std::optional<uint64_t> most_changes)
    : most_(most_changes.value_or(kMostChangesByDefault)), limit_(std::min(most_, kChangesAtFirst)) {}

bool BatchSizer::is_full(const Extent& uncommitted) const {
  return uncommitted.changes >= limit_ || uncommitted.unmerged_updates >= kMostUnmergedUpdates ||
         uncommitted.has_deferred_checks;
}

void BatchSizer::grow() { limit_ = std::min(most_, limit_ * 2); }

}  // namespace trailkeep::apply
