#include "trailkeep/operations/start_check.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "upcoming.h"

namespace trailkeep::operations {
namespace {

void require_writable_folder(const std::string& path) {
  std::filesystem::path folder = std::filesystem::absolute(path);
  std::error_code ignored;
  while (!exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  if (!is_directory(folder, ignored))
    fail(errors::kFileAccess, "the state folder cannot be {}: {} is no folder", path, folder.string());
  if (euidaccess(folder.c_str(), W_OK | X_OK) != 0)
    fail(errors::kFileAccess, "the state folder cannot be {}: {}", path, std::strerror(errno));
}

void require_trail_to_follow(const params::ReplicatSpec& group, apply::Checkpoint checkpoint) {
  trail::Reader reader(real_files(), apply::reader_options_for(group, real_files()));
  const Upcoming upcoming = find_upcoming(group, reader, checkpoint);
  if (upcoming.is_in_other_trail)
    fail(errors::kOtherTrail, "the checkpoint is in the trail {}, and {} holds other files", checkpoint.trail,
         group.trail);
  if (upcoming.contradicts_checkpoint) apply::check_duplicate(checkpoint, *upcoming.transaction);
}

}  // namespace

std::vector<std::string> start_faults(const params::ReplicatSpec& group,
                                      const apply::Checkpoint& checkpoint) {
  std::vector<std::string> faults;
  const auto attempt = [&](const auto& check) {
    try {
      check();
    } catch (const Error& error) {
      faults.push_back(with_code(error));
    }
  };
  attempt([&] { require_writable_folder(group.state_dir); });
  attempt([&] { require_trail_to_follow(group, checkpoint); });
  return faults;
}

}  // namespace trailkeep::operations
