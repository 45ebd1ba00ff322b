#pragma once

#include "trailkeep/params/group_spec.h"

namespace trailkeep::cli {

// For an extract, a pump or a collector, whichever the group is.
void run_producer(const params::GroupSpec& group, bool once = false);
void check_producer(const params::GroupSpec& group, bool syntax_only);

}  // namespace trailkeep::cli
