#include "simulation/simulation.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "model/scale.h"
#include "trailkeep/base/log.h"

namespace trailkeep::test {
namespace {

constexpr size_t kSeedsInCi = 600;

TEST(Simulation, NoFaultLosesDoublesOrAltersARow) {
  const size_t first = scale("TRAILKEEP_FIRST_SEED", 0);
  const size_t seeds = scale("TRAILKEEP_SEEDS", kSeedsInCi);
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
  if (seeds < kSeedsInCi) return;
  fmt::print("{:>10} seeds\n{:>10} comparisons with the model\n", seeds, comparisons);
  for (size_t kind = 0; kind < faults.size(); ++kind) {
    fmt::print("{:>10} {}\n", faults[kind], kFaultKinds[kind].name);
    EXPECT_GT(faults[kind], 0) << kFaultKinds[kind].name;
  }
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
    const SimulationResult first = simulate(seed);
    const SimulationResult second = simulate(seed);
    EXPECT_EQ(first.story, second.story);
    EXPECT_EQ(first.faults, second.faults);
  }
}

}  // namespace
}  // namespace trailkeep::test
