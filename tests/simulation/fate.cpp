#include "simulation/fate.h"

namespace trailkeep::test {
namespace {

// So that a run gets somewhere.
constexpr uint64_t kMostOfOneKind = 3;

}  // namespace

Fate::Fate(uint64_t seed, FaultRange faults) : dice(seed) {
  const size_t odds = dice.from(2, 4);
  for (size_t kind = faults.begin; kind < faults.end; ++kind) is_possible_[kind] = dice.one_in(odds);
}

bool Fate::strikes(Fault fault) {
  const auto kind = static_cast<size_t>(fault);
  if (steps_to_kill_) {
    if ((fault != Fault::Kill && fault != Fault::KillAfterCommit) || (*steps_to_kill_)-- > 0) return false;
    steps_to_kill_.reset();
  } else if (!is_possible_[kind] || (counts_[kind] >= kMostOfOneKind && fault != Fault::ShortRead) ||
             !dice.one_in(kFaultKinds[kind].odds)) {
    return false;
  }
  count(fault);
  return true;
}

void Fate::count(Fault fault) {
  const auto kind = static_cast<size_t>(fault);
  ++counts_[kind];
  if (fault != Fault::ShortRead) note(kFaultKinds[kind].name);
}

void Fate::kill_only_at(size_t step) {
  calm_down();
  steps_to_kill_ = step;
}

}  // namespace trailkeep::test
