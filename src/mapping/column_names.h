#pragma once

#include <string>
#include <string_view>

#include "trailkeep/base/text.h"

namespace trailkeep::mapping {

// For a database that takes "Name" and name for one column: the name in lower case, and a number in hex with
// a bit for each byte that this changed, as in name$1. It does not depend on which other columns there are.
inline std::string caseless_alias(std::string_view name) {
  const std::string lower = to_lower(name);
  std::string digits;
  for (size_t start = 0; start < name.size(); start += 4) {
    unsigned bits = 0;
    for (size_t at = start; at < std::min(start + 4, name.size()); ++at)
      bits |= (at >= lower.size() || name[at] != lower[at] ? 1U : 0U) << (at - start);
    digits.insert(digits.begin(), "0123456789abcdef"[bits]);
  }
  digits.erase(0, digits.find_first_not_of('0'));
  return digits.empty() ? lower : lower + "$" + digits;
}

}  // namespace trailkeep::mapping
