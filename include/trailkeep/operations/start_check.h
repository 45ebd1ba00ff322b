#pragma once

#include <string>
#include <vector>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::operations {

// What on this host would stop a run before its first change: the state folder, and the trail at the
// checkpoint.
std::vector<std::string> start_faults(const params::ReplicatSpec& group, const apply::Checkpoint& checkpoint);

}  // namespace trailkeep::operations
