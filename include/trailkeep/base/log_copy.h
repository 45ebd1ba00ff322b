#pragma once

#include <string>

namespace trailkeep::log {

// From now on the log is also appended to this file, in place of any earlier one. A full file makes way as
// NAME.1.EXTENSION. Throws Error if it cannot be opened.
void copy_to_file(const std::string& path);
// For what has been said elsewhere than in the log.
void write_to_copy(const std::string& message);

}  // namespace trailkeep::log
