#pragma once

#include <string>

namespace trailkeep::cli {

// Writes `text` to standard output and empties it. Throws Error if it cannot be written.
void flush_to_standard_output(std::string& text);

}  // namespace trailkeep::cli
