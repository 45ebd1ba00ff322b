#pragma once

#include <chrono>
#include <stop_token>

namespace trailkeep {

// A point in time, UTC.
using Instant = std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds>;

// For intervals: it never jumps.
using SteadyTime = std::chrono::steady_clock::time_point;

// The seam for time.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const = 0;
  virtual SteadyTime steady_now() const = 0;
  // A stop ends it at once.
  virtual void sleep(std::chrono::milliseconds time, const std::stop_token& stop) const = 0;
};

const Clock& real_clock();

// False if a stop was asked for, which ends the sleep at once.
bool sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop);

}  // namespace trailkeep
