#pragma once

#include <optional>
#include <string_view>

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

namespace trailkeep {

// The index of the item with exactly this `name` member, or else of the only one that differs in case alone.
template <typename Items>
std::optional<size_t> find_by_name(const Items& items, std::string_view name) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].name == name) return i;
  }
  std::optional<size_t> found;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!equal_ignoring_case(items[i].name, name)) continue;
    if (found) fail(errors::kBadMap, "{} could mean {} or {}", name, items[*found].name, items[i].name);
    found = i;
  }
  return found;
}

}  // namespace trailkeep
