#include "support/error_match.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailkeep::test {
namespace {

MATCHER_P2(ExitsSaying, code, pieces,
           fmt::format("exits with {}, saying: {}", code, fmt::join(pieces, " … "))) {
  const std::string said = arg.out + arg.err;
  return arg.exit_code == code && std::ranges::all_of(pieces, [&](const std::string& piece) {
           return said.find(piece) != std::string::npos;
         });
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << "exit " << outcome.exit_code << "\n" << outcome.out << outcome.err;
}

testing::Matcher<const Outcome&> exits(int code, const std::vector<std::string>& pieces) {
  return ExitsSaying(code, pieces);
}

}  // namespace trailkeep::test
