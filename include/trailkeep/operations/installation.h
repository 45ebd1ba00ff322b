#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trailkeep/params/group_spec.h"

// The groups of this host.
namespace trailkeep::operations {

// TRAILKEEP_CONFIG_DIR, or /etc/trailkeep.
std::string config_dir();

struct ConfiguredGroup {
  std::string file;
  std::shared_ptr<const params::GroupSpec> group;
  std::string problem;  // why there is no group
};

// Those of a folder, by file name. A .prm file gives way to a YAML file that names it.
std::vector<ConfiguredGroup> configured_groups(const std::string& folder = config_dir());

// `name` if it is a path, or else the file in the configuration folder that has this name or holds this
// group.
std::string group_file_for(const std::string& name);

// If root is about to work on a group whose state folder belongs to the user `trailkeep`, becomes that user.
// Otherwise it would leave files that the service cannot open, and log in to the target as someone else.
void act_as_service_user(const params::GroupSpec& group);

}  // namespace trailkeep::operations
