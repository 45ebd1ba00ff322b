#pragma once

#include <compare>
#include <cstdint>

namespace trailkeep {

// A place in a trail: a file's sequence number and a byte offset in it.
struct Position {
  uint32_t seqno = 0;
  uint64_t rba = 0;

  auto operator<=>(const Position&) const = default;
};

}  // namespace trailkeep
