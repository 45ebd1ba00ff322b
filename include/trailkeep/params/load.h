#pragma once

#include <string>

#include "trailkeep/base/files.h"
#include "trailkeep/params/group_spec.h"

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
GroupSpec load_group(FileSystem& files, const std::string& path, const Overrides& overrides = {});

// Its password file is read again, without the line end. Throws Error(Config) if that file is missing.
std::string password_of(const GroupSpec& group, FileSystem& files);

// As in `3 days`. Throws Error(Config), naming `origin`.
std::chrono::seconds parse_duration(std::string_view text, const std::string& origin);

// YAML that loads as the same group, but for the password.
std::string to_yaml(const GroupSpec& group);

}  // namespace trailkeep::params
