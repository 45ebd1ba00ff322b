#pragma once

#include "support/error_match.h"

namespace trailkeep::test {

// Matches the Outcome of `trailkeep check` by the code of an error that it lists.
inline testing::Matcher<const Outcome&> finds(ErrorCode code, std::vector<std::string> pieces = {}) {
  pieces.push_back("[" + std::string(code.name) + "]");
  return fails(errors::kNotReady, std::move(pieces));
}

}  // namespace trailkeep::test
