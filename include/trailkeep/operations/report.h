#pragma once

#include <string>
#include <vector>

#include "trailkeep/params/group_spec.h"

// The report file: for each run its parameters, and then its log.
namespace trailkeep::operations {

std::string report_path(const params::GroupSpec& group);

// Writes a heading, and copies the log there from now on. A failure is logged.
void begin_report(const params::GroupSpec& group);

// The lines from the last heading on, or all. Throws Error(Config) if there is no report.
std::vector<std::string> read_report(const params::GroupSpec& group, bool all_runs);

}  // namespace trailkeep::operations
