#pragma once

#include <functional>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/trail/worker_control.h"

// Runs a group as a service, until it ends or gets SIGTERM or SIGINT. Throws the Error that stops it.
namespace trailkeep::daemon {

struct RunOptions {
  bool once = false;  // stop when there is no more to do for now
  apply::StartPoint start;
};

// A group that applies a trail.
void run_replicat(const params::ReplicatSpec& group, const RunOptions& options);

// An extract, a pump or a collector. `attempt` is called again after a temporary failure.
void run_producer(const params::GroupSpec& group, const RunOptions& options,
                  const std::function<void(trail::WorkerControl&)>& attempt);

}  // namespace trailkeep::daemon
