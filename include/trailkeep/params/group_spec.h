#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trailkeep::params {

enum class Role { Replicat, Extract, Pump, Collector };

// As in "extract".
std::string_view name_of(Role role);

struct Address {
  std::string host;
  uint16_t port = 0;

  std::string text() const;
};

// How to reach a target, or an extract's source.
struct DatabaseSpec {
  std::string url;  // empty if neither the file nor an override gives one
  std::string user;
  std::string password;
  std::string password_file;  // read for each connection
  std::string alias;          // the USERIDALIAS that gave the URL, if one did
};

struct PurgeSpec {
  bool while_running = false;
  std::chrono::seconds keep = std::chrono::hours(24);
  std::vector<std::string> group_files;  // of the trail's other readers
};

// What every group has, whether it was written in YAML or as a GoldenGate parameter file. Each role adds its
// own settings: ReplicatSpec, ExtractSpec, PumpSpec and CollectorSpec.
struct GroupSpec {
  virtual ~GroupSpec() = default;
  virtual Role role() const = 0;

  // Null if the group has another role.
  template <typename RoleSpec>
  const RoleSpec* as() const {
    return dynamic_cast<const RoleSpec*>(this);
  }

  std::string file;  // that it was loaded from
  std::string name;  // in lower case
  // The file and its overrides as shell words, for commands in messages. It holds no password.
  std::string arguments;

  // Paths are ready to open. The trail is empty if neither the file nor an override gives it.
  std::string trail;
  std::string state_dir;

  std::optional<Address> monitor;
  PurgeSpec purge;

  // Each setting that was accepted and has no effect here, or was read in a way worth saying, with its place.
  std::vector<std::string> notes;
};

}  // namespace trailkeep::params
