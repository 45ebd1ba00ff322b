#pragma once

#include "draft.h"

// What a group needs to run as a service.
namespace trailkeep::params {

// `usual`, except for a file in the configuration folder, beside which a service may not write.
std::string default_state_dir(const std::string& group_file, std::string usual);

// PORT, HOST:PORT or [IPV6]:PORT.
Address checked_address(std::string_view text, const Location& place);

// The systemd credential of this name. Outside a service it is looked for where systemd would find it.
struct Credential {
  std::string path;
  std::string text;
};
std::optional<Credential> read_credential(FileSystem& files, const std::string& name);

}  // namespace trailkeep::params
