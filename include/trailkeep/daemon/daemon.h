#pragma once

#include <functional>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/group_spec.h"
#include "trailkeep/trail/feed.h"

// Runs a group as a service, until it ends or gets SIGTERM or SIGINT. Throws the Error that stops it.
namespace trailkeep::daemon {

struct RunOptions {
  bool once = false;  // stop when there is no more to do for now
  apply::StartPoint start;
};

// A group that applies a trail.
void run_group(const params::GroupSpec& group, const RunOptions& options);

// An extract, a pump or a collector. `attempt` is called again after a temporary failure.
void run_feed(const params::GroupSpec& group, const RunOptions& options,
              const std::function<void(trail::Feed&)>& attempt);

}  // namespace trailkeep::daemon
