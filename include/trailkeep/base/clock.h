#pragma once

#include <chrono>

namespace trailkeep {

// A point in time, UTC.
using Instant = std::chrono::time_point<std::chrono::system_clock, std::chrono::microseconds>;

// The seam for time of day.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Instant now() const = 0;
};

const Clock& real_clock();

}  // namespace trailkeep
