#include "trailkeep/operations/installation.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/forwarding_files.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"

namespace trailkeep::operations {
namespace {

bool is_prm_file(const std::string& path) { return to_lower(path).ends_with(".prm"); }

// YAML files first.
std::vector<std::string> config_files(const std::string& folder) {
  std::vector<std::string> paths;
  for (const std::string& name : real_files().list(folder).value_or(std::vector<std::string>())) {
    const std::string lower = to_lower(name);
    if (!name.starts_with('.') && (lower.ends_with(".yaml") || lower.ends_with(".yml") || is_prm_file(name)))
      paths.push_back(join_path(folder, name));
  }
  std::ranges::sort(paths, {}, [](const std::string& path) { return std::pair(is_prm_file(path), path); });
  return paths;
}

// The real files, with a note of each that is read.
class NotedFiles final : public ForwardingFiles {
 public:
  bool has_read(const std::string& path) const {
    std::error_code ignored;
    return std::ranges::any_of(
        read_, [&](const std::string& it) { return std::filesystem::equivalent(it, path, ignored); });
  }

  std::unique_ptr<ReadableFile> open_read(const std::string& path) override {
    read_.insert(path);
    return ForwardingFiles::open_read(path);
  }

 private:
  std::set<std::string> read_;
};

}  // namespace

std::string config_dir() {
  const char* folder = std::getenv("TRAILKEEP_CONFIG_DIR");
  return folder != nullptr && *folder != '\0' ? folder : std::string(params::kSystemConfigDir);
}

std::vector<ConfiguredGroup> configured_groups(const std::string& folder) {
  std::vector<ConfiguredGroup> groups;
  NotedFiles by_yaml;
  for (const std::string& path : config_files(folder)) {
    if (is_prm_file(path) && by_yaml.has_read(path)) continue;
    try {
      groups.push_back({path, params::load_group(is_prm_file(path) ? real_files() : by_yaml, path)});
    } catch (const Error& error) {
      groups.push_back({path, nullptr, error.what()});
    }
  }
  return groups;
}

std::string group_file_for(const std::string& name) {
  std::error_code ignored;
  if (name.find_first_of("/.") != std::string::npos || std::filesystem::is_regular_file(name, ignored))
    return name;
  const std::vector<ConfiguredGroup> groups = configured_groups();
  auto found = std::ranges::find_if(groups, [&](const ConfiguredGroup& it) {
    return equal_ignoring_case(std::filesystem::path(it.file).stem().string(), name);
  });
  if (found == groups.end()) {
    found = std::ranges::find_if(groups, [&](const ConfiguredGroup& it) {
      return it.group && equal_ignoring_case(it.group->name, name);
    });
  }
  if (found == groups.end())
    fail(errors::kNoSuchGroup, "there is no parameter file {}, and no group of that name in {}", name,
         config_dir());
  return found->file;
}

void act_as_service_user(const params::GroupSpec& group) {
  struct stat folder {};
  if (geteuid() != 0 || stat(group.state_dir.c_str(), &folder) != 0 || folder.st_uid == 0) return;
  const passwd* user = getpwnam("trailkeep");
  if (user == nullptr || user->pw_uid != folder.st_uid) return;
  setenv("HOME", user->pw_dir, 1);
  setenv("SUDO_USER", "root", 0);  // for the audit table
  const gid_t group_id = user->pw_gid;
  if (initgroups("trailkeep", group_id) != 0 || setgid(group_id) != 0 || setuid(folder.st_uid) != 0)
    fail_on_file("become the owner of", group.state_dir);
}

}  // namespace trailkeep::operations
