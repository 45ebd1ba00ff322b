#pragma once

#include <string>
#include <string_view>

namespace trailkeep {

// Between two `mark`s, with those inside it doubled, as in SQL and in parameter files.
inline std::string in_quotes(std::string_view text, char mark) {
  std::string out(1, mark);
  for (const char byte : text) out.append(byte == mark ? 2 : 1, byte);
  return out + mark;
}

}  // namespace trailkeep
