#pragma once

#include <stop_token>

#include "simulation/fate.h"

namespace trailkeep::test {

// One process of the daemon. Once it is killed, nothing that it does on the way out reaches the world.
class Life {
 public:
  explicit Life(Fate& its_fate) : fate(its_fate) {}

  // Before each call through a seam.
  void step(Fault kill = Fault::Kill) {
    is_killed_ = is_killed_ || fate.strikes(kill);
    if (is_killed_) throw Killed();
    if (!stop_.stop_requested() && fate.strikes(Fault::StopSignal)) stop_.request_stop();
  }
  bool is_killed() const { return is_killed_; }
  std::stop_token stop_token() const { return stop_.get_token(); }

  Fate& fate;

 private:
  bool is_killed_ = false;
  std::stop_source stop_;
};

}  // namespace trailkeep::test
