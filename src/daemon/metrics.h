#pragma once

#include <string>

#include "trailkeep/operations/status.h"

namespace trailkeep::daemon {

// In Prometheus's text format.
std::string to_metrics(const operations::Status& status);

}  // namespace trailkeep::daemon
