#pragma once

#include <functional>

#include "trailkeep/params/group_spec.h"
#include "trailkeep/trail/feed.h"

namespace trailkeep::daemon {

// Runs an extract, pump or collector as a service: with signals, the control socket, status files, monitoring
// and systemd. `attempt` has a thread of its own, and is called again after a temporary failure; with `once`,
// for 30 seconds at most.
void run_feed(const params::GroupSpec& group, bool once, const std::function<void(trail::Feed&)>& attempt);

}  // namespace trailkeep::daemon
