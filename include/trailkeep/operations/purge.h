#pragma once

#include <string>
#include <vector>

#include "trailkeep/params/group_spec.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::operations {

struct PurgePlan {
  std::vector<trail::ListedFile> files;  // the lowest of the trail, with no gap left behind
  uint64_t bytes = 0;
  std::vector<std::string> groups;  // whose checkpoints were asked
  std::string why_no_more;
  std::vector<std::string> warnings;
};

// What counts for a group whose target does not answer. Its checkpoint file misses a rewind that was made
// from another state folder, so only a person who is told may go by it.
enum class IfTargetIsDown { GoByCheckpointFile, Fail };

// The files of the group's trail that are older than its keep time and that every reader is past: the group,
// those that its `purge` names, and those of the configuration folder with the same trail.
PurgePlan plan_purge(const params::GroupSpec& group, IfTargetIsDown if_down);

// Removes the files, lowest first, and logs each.
void purge(const PurgePlan& plan);

}  // namespace trailkeep::operations
