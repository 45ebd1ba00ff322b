#pragma once

#include <optional>

#include "trailkeep/trail/reader.h"

namespace trailkeep::operations {

inline trail::Cursor past_any_damage(Position position) {
  return {.position = position, .given_up_below = position.rba};
}

// Where a reader that cannot continue from `stuck` can start again, if anywhere. It moves the reader.
std::optional<Position> next_readable_place(trail::Reader& reader, const trail::ReaderOptions& options,
                                            Position stuck);

}  // namespace trailkeep::operations
