#pragma once

#include <deque>
#include <string>

#include "trailkeep/operations/status.h"

namespace trailkeep::daemon {

struct Sample {
  Instant time;
  double lag_seconds = 0;
  double changes_per_second = 0;
};

// One page that needs no script and no other file, and reloads itself.
std::string status_page(const operations::Status& status, const std::deque<Sample>& samples);

}  // namespace trailkeep::daemon
