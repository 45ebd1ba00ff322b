#include "trailkeep/apply/progress.h"

namespace trailkeep::apply {

Progress::Report Progress::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

Checkpoint Progress::checkpoint() const {
  const std::lock_guard lock(mutex_);
  return report_.checkpoint;
}

uint64_t Progress::revision() const {
  const std::lock_guard lock(mutex_);
  return report_.checkpoint.revision;
}

mapping::Counts Progress::counts() const {
  const std::lock_guard lock(mutex_);
  return report_.counts;
}

void Progress::publish(const Checkpoint& checkpoint, const Delta& delta) {
  const std::lock_guard lock(mutex_);
  report_.checkpoint = checkpoint;
  report_.counts += delta.counts;
  for (const auto& [pair, counts] : delta.tables) report_.tables[*pair] += counts;
  ++pulse;
}

}  // namespace trailkeep::apply
