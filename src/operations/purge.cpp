#include "trailkeep/operations/purge.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "disk_facts.h"
#include "latest_checkpoint.h"
#include "trailkeep/apply/checkpoint_match.h"
#include "trailkeep/apply/services.h"
#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/installation.h"
#include "trailkeep/params/load.h"

namespace trailkeep::operations {
namespace {

std::filesystem::path real_path_of(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
}

bool reads_a_trail(const params::GroupSpec& group) {
  using params::Role;
  return group.role() != Role::Extract && group.role() != Role::Collector;
}

// That folder may hold other programs' files too, so one that does not load counts only if it has run.
std::vector<ConfiguredGroup> groups_beside(const params::GroupSpec& group) {
  std::vector<ConfiguredGroup> groups =
      configured_groups(std::filesystem::absolute(group.file).parent_path());
  std::erase_if(groups, [&](const ConfiguredGroup& other) {
    if (other.group) return other.group->trail.empty();
    const std::string name = to_lower(std::filesystem::path(other.file).stem().string());
    return !disk_facts_of(apply::checkpoint_path(group.state_dir, name));
  });
  return groups;
}

std::vector<std::shared_ptr<const params::GroupSpec>> other_readers_of_trail(const params::GroupSpec& group) {
  std::vector<std::shared_ptr<const params::GroupSpec>> readers;
  std::set seen = {real_path_of(group.file)};
  const auto shares_trail = [&](const params::GroupSpec& other) {
    return other.trail.empty() || real_path_of(other.trail) == real_path_of(group.trail);
  };
  for (const std::string& file : group.purge.group_files) {
    auto other = params::load_group(real_files(), file);
    if (!shares_trail(*other))
      fail(errors::kParameters, "{} reads the trail {}, not {}", file, other->trail, group.trail);
    if (seen.insert(real_path_of(file)).second) readers.push_back(std::move(other));
  }
  std::vector<ConfiguredGroup> others = configured_groups();
  std::ranges::move(groups_beside(group), std::back_inserter(others));
  for (ConfiguredGroup& other : others) {
    if (!other.group)
      fail(errors::kPurgeHeld, "nothing is purged, since another group may need the trail: {}",
           other.problem);
    if (reads_a_trail(*other.group) && shares_trail(*other.group) &&
        seen.insert(real_path_of(other.file)).second)
      readers.push_back(std::move(other.group));
  }
  return readers;
}

// Empty if the checkpoint shows how far its group has read this trail.
std::string doubt_about(const LatestCheckpoint& latest, const std::vector<trail::ListedFile>& files,
                        IfTargetIsDown if_down) {
  if (!latest.checkpoint || !latest.checkpoint->cursor) return "has no checkpoint";
  if (!latest.target_problem.empty() && if_down == IfTargetIsDown::Fail)
    fail(errors::kTargetUnavailable, "purging waits for a target that does not answer: {}",
         latest.target_problem);
  const trail::Cursor& cursor = *latest.checkpoint->cursor;
  const auto file = std::ranges::find(files, cursor.position.seqno, &trail::ListedFile::seqno);
  if (file != files.end() &&
      apply::match_checkpoint(real_files(), file->path, cursor) == apply::CheckpointMatch::Same)
    return "";
  return fmt::format("has its checkpoint in a file {} that is not in this trail", cursor.position.seqno);
}

void choose_files(PurgePlan& plan, const std::vector<trail::ListedFile>& files, uint32_t first_needed,
                  const std::string& why_needed, std::chrono::microseconds keep) {
  plan.why_no_more = "the trail has no file";
  for (const trail::ListedFile& file : files) {
    const std::optional<DiskFacts> facts = disk_facts_of(file.path);
    const bool is_recent = !facts || facts->written_at + keep > real_clock().now();
    // The writer numbers its next file from the newest.
    const std::string why = file.seqno >= first_needed ? why_needed
                            : &file == &files.back()   ? "it is the newest"
                            : is_recent                ? "it is within the keep time"
                                                       : "";
    if (!why.empty()) {
      plan.why_no_more = fmt::format("{} stays: {}", file.path, why);
      break;
    }
    plan.files.push_back(file);
    plan.bytes += facts->size;
  }
}

}  // namespace

PurgePlan plan_purge(const params::GroupSpec& group, IfTargetIsDown if_down) {
  const std::string& prefix = apply::required_trail_of(group);
  const std::vector<trail::ListedFile> files = trail::list_trail(real_files(), prefix);
  PurgePlan plan;
  uint32_t first_needed = UINT32_MAX;
  std::string why_needed;
  const auto count_in = [&](const std::string& name, uint32_t needed, std::string_view why) {
    if (std::ranges::count(plan.groups, name) == 0) plan.groups.push_back(name);
    if (needed >= first_needed) return;
    first_needed = needed;
    why_needed = fmt::format("group {} {}", name, why);
  };
  const auto others = other_readers_of_trail(group);
  std::vector readers = {&group};
  for (const auto& other : others) readers.push_back(other.get());
  if (std::ranges::none_of(readers, [](const params::GroupSpec* it) { return reads_a_trail(*it); }))
    count_in(group.name, 0, "only writes the trail, and no reader is known; name one with --with");
  for (const params::GroupSpec* reader : readers) {
    const LatestCheckpoint latest = latest_checkpoint_of(*reader, Durability::OnDisk);
    const std::string doubt = doubt_about(latest, files, if_down);
    if (doubt.empty() && !latest.target_problem.empty()) {
      plan.warnings.push_back(
          fmt::format("the target of group {} did not answer, so this goes by its checkpoint file, which may "
                      "be stale: it misses a rewind from another host or state folder ({})",
                      reader->name, latest.target_problem));
    }
    count_in(reader->name, doubt.empty() ? latest.checkpoint->cursor->position.seqno : 0,
             doubt.empty() ? "needs it" : doubt);
    // A group on another host has no file here, but its checkpoint shows that it reads these files.
    for (const auto& [name, checkpoint] : latest.neighbours) {
      if (doubt_about({checkpoint}, files, if_down).empty())
        count_in(name, checkpoint.cursor->position.seqno, "needs it");
    }
  }

  choose_files(plan, files, first_needed, why_needed, group.purge.keep);
  return plan;
}

void purge(const PurgePlan& plan) {
  for (const trail::ListedFile& file : plan.files) {
    // A compressed copy that was left would stand before a gap.
    for (const std::string& path : {file.path + ".gz", file.path}) {
      if (unlink(path.c_str()) == 0) {
        log::info("purged {}", path);
      } else if (errno != ENOENT) {
        fail_on_file("remove", path);
      }
    }
  }
}

}  // namespace trailkeep::operations
