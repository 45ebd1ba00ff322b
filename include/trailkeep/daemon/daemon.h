#pragma once

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/group_spec.h"

namespace trailkeep::daemon {

struct RunOptions {
  bool once = false;  // stop at the end of the trail
  apply::StartPoint start;
};

// Runs a group until it ends or gets SIGTERM or SIGINT. Throws the Error that stops it.
void run_group(const params::GroupSpec& group, const RunOptions& options);

}  // namespace trailkeep::daemon
