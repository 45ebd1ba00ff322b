#pragma once

#include "draft.h"
#include "yaml/tree.h"

// Loading the groups that produce a trail: an extract, a pump and a collector.
namespace trailkeep::params {

// Each does nothing, and returns false, if the file is a Replicat's.
bool load_producer_prm(FileSystem& files, const std::string& path, std::string_view bytes, Draft& draft);
bool load_producer_yaml(FileSystem& files, const YamlNode& root, const std::string& path, Draft& draft);

// The name by which a pump asks for a trail: `./dirdat/rt` and `dirdat/rt` are one.
std::string remote_name(std::string_view path);

inline constexpr int kMegabyteShift = 20;

}  // namespace trailkeep::params
