#pragma once

#include "model/setup.h"
#include "model/source.h"

namespace trailkeep::test {

// All that a seed settles before its run begins, but for the choice of faults.
struct Scenario {
  explicit Scenario(Dice& dice);
  std::string description() const;

  Setup setup;
  std::vector<SourceTransaction> transactions;
  size_t batch_bytes = 0;
  size_t daemons = 1;
  bool honours_locks = true;
  // Of ten moves, so many are the writer's: few keep the daemons at the trail's end, and many make a backlog.
  size_t writers_share = 0;
};

}  // namespace trailkeep::test
