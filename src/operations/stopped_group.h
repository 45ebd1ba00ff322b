#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/apply/services.h"
#include "trailkeep/history/gap.h"

namespace trailkeep::operations {

// A group whose writer's lock this process holds.
class StoppedGroup {
 public:
  // Throws Error(Temporary) if the group is running.
  StoppedGroup(const params::ReplicatSpec& its_group, const apply::Services& its_services);

  // One commit: whatever `also` writes, a gap in each of these history tables, an audit row, and the
  // checkpoint at its next revision.
  void commit(apply::Checkpoint& checkpoint, std::string_view action, std::string_view detail,
              const std::function<void()>& also = {}, const std::map<TableName, history::Gap>& gaps = {});
  // As in "dirdat/tr000000007, RBA 1402".
  std::string place(Position position) const;

  const params::ReplicatSpec& group;
  const apply::Services& services;
  trail::Reader reader;
  std::unique_ptr<target::Target> target;
  apply::CheckpointTable checkpoints;
};

}  // namespace trailkeep::operations
