#pragma once

#include <string>

namespace trailkeep::cli {

// SQL, CSV and JSON keep every character, so on a terminal, and only there, control characters are escaped.
// Throws Error if it cannot be written.
void write_to_standard_output(std::string text);
// The same, and empties `text`.
void flush_to_standard_output(std::string& text);

}  // namespace trailkeep::cli
