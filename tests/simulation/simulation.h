#pragma once

#include <functional>
#include <memory>

#include "simulation/fate.h"
#include "trailkeep/base/files.h"
#include "trailkeep/target/target.h"

// The real reader, mapper and applier, on one thread, between a trail in memory and a SQLite database. After
// each commit and each crash the target must equal the model at the transactions that its checkpoint names,
// and once the faults have ended it must reach the last transaction.
namespace trailkeep::test {

struct SimulationOptions {
  // In place of the seed's faults, one kill at this step.
  std::optional<size_t> kill_at;
  // Goes between the applier and each connection.
  std::function<std::unique_ptr<target::Target>(std::unique_ptr<target::Target>, FileSystem&)> wrap_target;
};

struct SimulationResult {
  std::string violation;  // empty if there was none
  std::string story;      // the scenario, and each fault and commit
  FaultCounts faults{};
  uint64_t comparisons = 0;
};

inline constexpr const char* kSimulatedTrail = "/dirdat/tr";
inline constexpr const char* kSimulatedStateFolder = "/state";

SimulationResult simulate(uint64_t seed, const SimulationOptions& options = {});

}  // namespace trailkeep::test
