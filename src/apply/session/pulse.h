#pragma once

#include <exception>
#include <stop_token>

#include "trailkeep/apply/progress.h"

namespace trailkeep::apply {

// Thrown out of a large transaction when the group is told to stop.
struct Interrupted : std::exception {};

// Long work calls this now and then.
inline void show_life(Progress& progress, const std::stop_token& stop) {
  ++progress.pulse;
  if (stop.stop_requested()) throw Interrupted();
}

}  // namespace trailkeep::apply
