#pragma once

#include "simulation/simulated_disk.h"
#include "simulation/simulation.h"

// The real code that writes a trail, on one thread, on simulated disks and a simulated clock.
namespace trailkeep::test {

// The extract's journal, state file and trail, under a source that sends its log again from the last position
// it was told. What it is told must be durable, and the trail must come to have each transaction once.
SimulationResult simulate_extract(uint64_t seed, Mistake mistake = Mistake::None);

// A pump and a collector, each on its own host. What the collector answers must be durable on both, and its
// copy must come to equal the trail.
SimulationResult simulate_pump(uint64_t seed, Mistake mistake = Mistake::None);

}  // namespace trailkeep::test
