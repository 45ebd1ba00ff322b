#pragma once

#include <functional>

#include "trailkeep/base/clock.h"

namespace trailkeep::test {

// Moves only when it is told to, or when someone sleeps.
class SimulatedClock final : public Clock {
 public:
  Instant now() const override { return time_ + jumped_; }
  SteadyTime steady_now() const override { return SteadyTime(time_.time_since_epoch()); }
  void sleep(std::chrono::milliseconds time, const std::stop_token& /*stop*/) const override {
    time_ += time;
    if (while_asleep) while_asleep();
  }

  void advance(std::chrono::milliseconds time) { time_ += time; }
  // Only the time of day.
  void jump(std::chrono::hours time) { jumped_ += time; }

  std::function<void()> while_asleep;

 private:
  mutable Instant time_{std::chrono::hours(500'000)};
  std::chrono::hours jumped_{0};
};

}  // namespace trailkeep::test
