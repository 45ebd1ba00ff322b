#pragma once

#include <optional>
#include <string>

#include "command_line.h"
#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/load.h"
#include "trailkeep/trail/table_def.h"

namespace trailkeep::cli {

// PARAMS and the options that override it, as every command on a group takes them.
struct GroupArguments {
  std::string file;
  params::Overrides overrides;

  void declare(Command& command, Presence presence = Presence::Required);
  // Root then acts as the service's user, if the group is the service's.
  std::unique_ptr<params::GroupSpec> load_any() const;
  // Likewise, and refuses a group of another role.
  template <typename RoleSpec = params::ReplicatSpec>
  RoleSpec load() const {
    return params::with_role<RoleSpec>(load_any());
  }
};

// --extseqno and --extrba.
struct PositionArguments {
  std::optional<uint64_t> seqno;
  std::optional<uint64_t> rba;

  void declare(Command& command);
  std::optional<Position> get() const;
};

// --atcsn and --aftercsn.
struct StartCsnArguments {
  std::string at;
  std::string after;

  void declare(Command& command);
  apply::StartPoint get() const;
};

// Throws a Usage error for text that is no CSN.
Csn csn_argument(const std::string& text);

}  // namespace trailkeep::cli
