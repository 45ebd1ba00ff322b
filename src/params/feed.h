#pragma once

#include "draft.h"
#include "trailkeep/params/feed_spec.h"
#include "yaml/tree.h"

// Loading the groups that feed a trail. Their logins are read as a target's, and moved at the end.
namespace trailkeep::params {

// Each does nothing, and returns false, if the file is a Replicat's.
bool load_feed_prm(FileSystem& files, const std::string& path, std::string_view bytes, Draft& draft);
bool load_feed_yaml(FileSystem& files, const YamlNode& root, const std::string& path, Draft& draft);

void finish_feed(GroupSpec& group);

// The name by which a pump asks for a trail: `./dirdat/rt` and `dirdat/rt` are one.
std::string remote_name(std::string_view path);

inline constexpr int kMegabyteShift = 20;

}  // namespace trailkeep::params
