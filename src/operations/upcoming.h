#pragma once

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::operations {

// The next transaction that a run would apply, or stop at.
struct Upcoming {
  const trail::Transaction* transaction = nullptr;
  bool contradicts_checkpoint = false;
};

// Moves `checkpoint` past what a run would pass over on the way.
Upcoming find_upcoming(trail::Reader& reader, apply::Checkpoint& checkpoint);

}  // namespace trailkeep::operations
