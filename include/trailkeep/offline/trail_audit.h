#pragma once

#include <map>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/apply/services.h"
#include "trailkeep/history/verify.h"

namespace trailkeep::offline {

// Maps the trail again, from its lowest file up to the checkpoint, and compares managed history with it. What
// differs goes into the verification's faults. Returns how many changes came to each end, once for each map.
std::map<std::string_view, uint64_t> audit_against_trail(const params::ReplicatSpec& group,
                                                         const apply::Services& services,
                                                         history::Snapshot& snapshot,
                                                         const apply::Checkpoint& checkpoint,
                                                         history::Verification& verification);

}  // namespace trailkeep::offline
