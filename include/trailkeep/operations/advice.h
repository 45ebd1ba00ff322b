#pragma once

#include <string>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/base/error.h"
#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::operations {

// The text of an error that has stopped a group at this checkpoint, with the commands to continue and, last,
// the command that shows the fault. It reads the trail again to work them out.
std::string with_advice(const params::ReplicatSpec& group, const apply::Checkpoint& checkpoint,
                        const Error& error);

}  // namespace trailkeep::operations
