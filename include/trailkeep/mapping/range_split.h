#pragma once

#include <string>

#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::mapping {

// The share of its source's rows that a map takes by @RANGE.
struct RangeShare {
  uint64_t number = 1;
  uint64_t count = 1;
  std::string columns;  // in lower case; empty for the key

  // Whether the two are the same share, or have no row in common.
  bool is_of_same_split(const RangeShare& other) const {
    return count == other.count && columns == other.columns;
  }
  // As in @RANGE(1, 2, id).
  std::string text() const;
  auto operator<=>(const RangeShare&) const = default;
};

// Of a filter that is @RANGE, or that and other conditions. Any other map has range 1 of 1.
RangeShare range_share_of(const params::MapSpec& map);

}  // namespace trailkeep::mapping
