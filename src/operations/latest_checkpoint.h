#pragma once

#include <optional>
#include <string>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/group_spec.h"

namespace trailkeep::operations {

struct LatestCheckpoint {
  std::optional<apply::Checkpoint> checkpoint;
  std::string target_problem;                           // if there is one, the checkpoint is the file's
  std::map<std::string, apply::Checkpoint> neighbours;  // of the target's other groups
};

// A server that delays its syncs may lose its latest commits in a crash.
enum class Durability { Any, OnDisk };

// Takes no lock and changes nothing. An extract, pump or collector has only the file.
LatestCheckpoint latest_checkpoint_of(const params::GroupSpec& group,
                                      Durability durability = Durability::Any);

}  // namespace trailkeep::operations
