#pragma once

#include "fixture/fixture.h"

namespace trailkeep::test {

inline constexpr std::string_view kBuildType = BUILD_TYPE;

// A process under a hard cap on memory and CPU time. A sanitizer needs far more of both, so its build has no
// cap.
class Capped {
 public:
  Capped(Lines command, const std::string& folder);

  std::string log_so_far() const { return process_->err_so_far(); }
  // Fails the test if it has taken 128 MB or more.
  Outcome wait();

 private:
  Scratch notes_;
  std::optional<Process> process_;
};

inline Outcome run_capped(Lines command, const std::string& folder) {
  return Capped(std::move(command), folder).wait();
}

std::string times(size_t count, std::string_view text);
// `pattern` for each number from 0, which stands for its {0}; {1} is the next number.
std::string numbered(size_t count, std::string_view pattern);

}  // namespace trailkeep::test
