#include "upcoming.h"

#include "trailkeep/apply/footing.h"
#include "trailkeep/base/error.h"

namespace trailkeep::operations {

std::optional<apply::Verdict> verdict_on(const apply::Checkpoint& checkpoint,
                                         const trail::Transaction& transaction) {
  try {
    return apply::judge(checkpoint, transaction);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Upcoming find_upcoming(const params::GroupSpec& group, trail::Reader& reader, apply::Checkpoint& checkpoint) {
  reader.seek(checkpoint.cursor);
  while (const trail::Transaction* transaction = reader.next_transaction()) {
    if (transaction->in_replaced_file && !checkpoint.trail.empty() &&
        checkpoint.trail != apply::trail_path_of(group))
      return {.transaction = transaction, .is_in_other_trail = true};
    apply::refuse_trail_begun_anew(group, real_files(), reader, checkpoint, *transaction);
    const std::optional<apply::Verdict> verdict = verdict_on(checkpoint, *transaction);
    if (!verdict || verdict == apply::Verdict::New) return {transaction, !verdict};
    apply::advance(checkpoint, *transaction, *verdict);
  }
  return {};
}

}  // namespace trailkeep::operations
