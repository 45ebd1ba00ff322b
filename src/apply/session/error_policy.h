#pragma once

#include <string>

#include "trailkeep/base/error.h"
#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::apply {

// Oracle's number for an error where it has one, whatever the target; otherwise the database's own code.
std::string error_number(const RowError& error);

// What REPERROR, or a setting that stands for it, says of this error at this map.
params::ErrorRule rule_for(const params::ReplicatSpec& group, const params::MapSpec& map,
                           const RowError& error);

// Whether any error could leave the target's transaction to continue.
bool may_continue_after_error(const params::ReplicatSpec& group, const params::MapSpec& map);

}  // namespace trailkeep::apply
