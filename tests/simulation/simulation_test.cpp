#include "simulation/simulation.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "model/scale.h"
#include "simulation/disk_simulations.h"
#include "trailkeep/base/log.h"

namespace trailkeep::test {
namespace {

using Simulate = std::function<SimulationResult(uint64_t seed)>;

// A kind of fault that never happens is a failure too.
void expect_no_violation(const Simulate& simulate, FaultRange kinds, size_t seeds_in_ci) {
  const size_t first = scale("TRAILKEEP_FIRST_SEED", 0);
  const size_t seeds = scale("TRAILKEEP_SEEDS", seeds_in_ci);
  if (seeds > 1) log::set_level(log::Level::Error);
  FaultCounts faults{};
  uint64_t comparisons = 0;
  for (uint64_t seed = first; seed < first + seeds; ++seed) {
    const SimulationResult result = simulate(seed);
    EXPECT_EQ(result.violation, "") << "replay it with TRAILKEEP_FIRST_SEED=" << seed << " TRAILKEEP_SEEDS=1";
    if (seeds == 1) fmt::print("{}\n", result.story);
    std::ranges::transform(faults, result.faults, faults.begin(), std::plus());
    comparisons += result.comparisons;
  }
  if (seeds < seeds_in_ci) return;
  fmt::print("{:>10} seeds\n{:>10} comparisons with the model\n", seeds, comparisons);
  for (size_t kind = kinds.begin; kind < kinds.end; ++kind) {
    fmt::print("{:>10} {}\n", faults[kind], kFaultKinds[kind].name);
    EXPECT_GT(faults[kind], 0) << kFaultKinds[kind].name;
  }
}

SimulationResult of_applier(uint64_t seed) { return simulate(seed); }
SimulationResult of_extract(uint64_t seed) { return simulate_extract(seed); }
SimulationResult of_pump(uint64_t seed) { return simulate_pump(seed); }

TEST(Simulation, NoFaultLosesDoublesOrAltersARow) { expect_no_violation(of_applier, kApplierFaults, 600); }

TEST(Simulation, AnExtractWritesEachTransactionOnceAndConfirmsOnlyWhatIsDurable) {
  expect_no_violation(of_extract, kDiskFaults, 300);
}

TEST(Simulation, APumpDeliversEachByteAndIsToldOnlyOfWhatIsDurable) {
  expect_no_violation(of_pump, kDiskFaults, 400);
}

TEST(Simulation, AKillAtAnyOneStepLosesNothing) {
  log::set_level(log::Level::Error);
  const size_t seeds = scale("TRAILKEEP_SWEEPS", 3);
  size_t kills = 0;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    for (size_t step = 0;; ++step, ++kills) {
      const SimulationResult result = simulate(seed, {.kill_at = step});
      ASSERT_EQ(result.violation, "") << "seed " << seed << ", step " << step << "\n" << result.story;
      if (result.story.find("\nkill") == std::string::npos) break;
    }
  }
  fmt::print("{:>10} kills, one at each step of {} runs\n", kills, seeds);
  EXPECT_GT(kills, 50 * seeds);
}

TEST(Simulation, ASeedGivesTheSameRunAgain) {
  log::set_level(log::Level::Error);
  for (uint64_t seed = 0; seed < 60; ++seed) {
    for (const auto run : {of_applier, of_extract, of_pump}) {
      const SimulationResult first = run(seed);
      const SimulationResult second = run(seed);
      EXPECT_EQ(first.story, second.story);
      EXPECT_EQ(first.faults, second.faults);
    }
  }
}

}  // namespace
}  // namespace trailkeep::test
