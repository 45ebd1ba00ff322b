#pragma once

namespace trailkeep::cli {

// Call it first. A closed standard stream would give its number to the next file or socket, and what is
// printed would go there. Afterwards it is open, and still refuses to be used.
void occupy_closed_streams();

// Throws Error if anything that has been printed could not be written.
void require_output_written();

// With errno as the cause.
[[noreturn]] void fail_on_output();

}  // namespace trailkeep::cli
