#include "latest_checkpoint.h"

#include "trailkeep/apply/services.h"

namespace trailkeep::operations {

LatestCheckpoint latest_checkpoint_of(const params::GroupSpec& group, Durability durability) {
  const std::string path = apply::checkpoint_path(group.state_dir, group.name);
  const auto* replicat = group.as<params::ReplicatSpec>();
  if (replicat == nullptr) return {apply::read_checkpoint_file(real_files(), path)};
  try {
    const auto target = target::connect(apply::read_only_login_for(*replicat));
    apply::CheckpointTable table(*target, group.name);
    LatestCheckpoint latest{table.read(), "", table.read_others()};
    if (durability == Durability::OnDisk) target->await_sync();
    return latest;
  } catch (const Error& error) {
    if (error.code() == errors::kPurgeHeld) throw;
    return {apply::read_checkpoint_file(real_files(), path), error.what()};
  }
}

}  // namespace trailkeep::operations
