#pragma once

#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/target/target.h"

namespace trailkeep::offline {

// What would stop the group before its first change: the server's state, and the rights to trailkeep's own
// tables.
target::Findings check_server(target::Target& target, const params::ReplicatSpec& group);

}  // namespace trailkeep::offline
