#pragma once

#include <string>
#include <vector>

#include "trailkeep/params/group_spec.h"

// The report file: for each run its parameters, and then its log.
namespace trailkeep::operations {

enum class Runs { Latest, All };

std::string report_path(const params::GroupSpec& group);

// Writes a heading, and copies the log there from now on. A failure is logged.
void begin_report(const params::GroupSpec& group);
// The same, but with a heading only if the file has gone.
void reopen_report(const params::GroupSpec& group);

// The lines from the heading of the latest writer's run on, or all. Throws Error(Config) if there is no
// report.
std::vector<std::string> read_report(const params::GroupSpec& group, Runs runs);

}  // namespace trailkeep::operations
