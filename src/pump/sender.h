#pragma once

#include "link.h"

namespace trailkeep::pump {

// Sends the group's trail from where the collector is, as it grows. Ends only by an Error or by
// WorkerControl::Stopped.
void send_over(Link& link, const params::PumpSpec& group, trail::WorkerControl& worker);

}  // namespace trailkeep::pump
