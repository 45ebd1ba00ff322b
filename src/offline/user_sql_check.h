#pragma once

#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/target/target.h"

namespace trailkeep::offline {

// Has the database read each SQLEXEC of the group and of its maps. Only plain settings are run, and they stay
// in force on this connection.
target::Findings check_user_sql(target::Target& target, const params::ReplicatSpec& group);

}  // namespace trailkeep::offline
