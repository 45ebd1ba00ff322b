#pragma once

#include <chrono>
#include <future>

#include "best_effort.h"
#include "trailkeep/operations/status.h"

namespace trailkeep::daemon {

// Purges the trail now and then, on a thread of its own, since it asks other groups' targets.
class Purger {
 public:
  explicit Purger(const params::GroupSpec& group) : group_(group) {}

  // To be called about once a second.
  void tick(const operations::Status& status);

 private:
  void purge_before(uint64_t seqno);

  const params::GroupSpec& group_;
  std::optional<uint64_t> seqno_;
  std::chrono::steady_clock::time_point due_;
  BestEffort best_effort_;
  std::future<void> work_;  // last, so that it is waited for before the rest goes
};

}  // namespace trailkeep::daemon
