#pragma once

#include <cstdlib>
#include <string>

namespace trailkeep::test {

// How far a long test goes: as a variable of the environment says, or else as far as suits CI.
inline size_t scale(const char* variable, size_t for_ci) {
  const char* asked = std::getenv(variable);
  return asked != nullptr ? std::stoul(asked) : for_ci;
}

}  // namespace trailkeep::test
