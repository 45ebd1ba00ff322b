#pragma once

#include <memory>
#include <string>

#include "trailkeep/base/files.h"
#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::params {

inline constexpr std::string_view kSystemConfigDir = "/etc/trailkeep";

// From the command line; each that is not empty wins over the file.
struct Overrides {
  std::string trail;
  std::string target_url;
  std::string state_dir;
};

// Loads a YAML or .prm file, opening nothing but it and the files that it includes. Throws Error(Config)
// with file, line and column.
std::unique_ptr<GroupSpec> load_group(FileSystem& files, const std::string& path,
                                      const Overrides& overrides = {});

// Throws Error(Config) if the group has another role.
template <typename RoleSpec>
RoleSpec with_role(std::unique_ptr<GroupSpec> group) {
  if (auto* spec = dynamic_cast<RoleSpec*>(group.get())) return std::move(*spec);
  fail(errors::kParameters, "{} has the role {}, and this command is for the role {}", group->file,
       name_of(group->role()), name_of(RoleSpec().role()));
}

inline ReplicatSpec load_replicat(FileSystem& files, const std::string& path,
                                  const Overrides& overrides = {}) {
  return with_role<ReplicatSpec>(load_group(files, path, overrides));
}

// Its password file is read again, without the line end. Throws Error(Config) if that file is missing.
std::string password_of(const DatabaseSpec& database, FileSystem& files);

// As in `3 days`. Throws Error(Config), naming `origin`.
std::chrono::seconds parse_duration(std::string_view text, const std::string& origin);

// YAML that loads as the same group, but for the password.
std::string to_yaml(const ReplicatSpec& group);

}  // namespace trailkeep::params
