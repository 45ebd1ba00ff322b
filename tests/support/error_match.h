#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "support/process.h"
#include "trailkeep/base/exit_code.h"

namespace trailkeep::test {

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

// Matches an Outcome by its exit code and by pieces of what it wrote, on either stream.
testing::Matcher<const Outcome&> exits(int code, const std::vector<std::string>& pieces = {});
inline testing::Matcher<const Outcome&> succeeds(const std::vector<std::string>& pieces = {}) {
  return exits(0, pieces);
}

// Matches an Outcome by its error code, and the exit code that goes with that. Give pieces only where the
// text itself is the point, as with a name or a command to run.
inline testing::Matcher<const Outcome&> fails(ErrorCode code, std::vector<std::string> pieces = {}) {
  pieces.push_back("[" + std::string(code.name) + "]");
  return exits(static_cast<int>(exit_code_of(code.category)), pieces);
}

// Matches the Outcome of `trailkeep check` by the code of an error that it lists.
inline testing::Matcher<const Outcome&> finds(ErrorCode code, std::vector<std::string> pieces = {}) {
  pieces.push_back("[" + std::string(code.name) + "]");
  return fails(errors::kNotReady, std::move(pieces));
}

}  // namespace trailkeep::test
