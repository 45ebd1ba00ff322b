#pragma once

#include <string>

#include "trailkeep/params/group_spec.h"
#include "trailkeep/trail/change.h"

namespace trailkeep::apply {

// {"before": …, "after": …} for a change that failed, so as much as can be read of it: bad characters are
// escaped, and an image ends at its first bad value.
std::string images_json(const params::GroupSpec& group, const trail::TableDef& source,
                        const params::MapSpec& map, const trail::Change& change);

}  // namespace trailkeep::apply
