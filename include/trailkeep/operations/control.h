#pragma once

#include <optional>
#include <string>
#include <vector>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/operations/status.h"

// Each process of a group answers HTTP on a Unix socket of its own in the state folder, GROUP.RANDOM.sock.
namespace trailkeep::operations {

inline constexpr std::string_view kStatusRequest = "GET /status";
inline constexpr std::string_view kStopRequest = "POST /stop";
inline constexpr std::string_view kResetRequest = "POST /reset";

// A name for a socket that fits a socket address, however long its path. It is valid while this lives.
class SocketName {
 public:
  explicit SocketName(const std::string& path);
  const std::string& text() const { return text_; }

 private:
  Descriptor folder_;
  std::string text_;
};

// Also removes the sockets of the group's processes that have died.
std::string claim_socket_path(const params::GroupSpec& group);

struct Process {
  std::string socket;
  std::optional<Status> status;  // none if it does not answer
};

// Whether any process listens here, even one that is frozen.
bool has_process(const params::GroupSpec& group);
// The writer comes first.
std::vector<Process> processes_of(const params::GroupSpec& group);

// Stops the standbys and then the writer, and waits for each to end. Returns how many there were.
size_t stop_group(const params::GroupSpec& group);
// Starts the `latest` counts from zero.
void reset_counts(const params::GroupSpec& group);

}  // namespace trailkeep::operations
