#include "upcoming.h"

#include "trailkeep/apply/repeats.h"
#include "trailkeep/base/error.h"

namespace trailkeep::operations {

Upcoming find_upcoming(const params::GroupSpec& group, trail::Reader& reader, apply::Checkpoint& checkpoint) {
  reader.seek(checkpoint.cursor);
  while (const trail::Transaction* transaction = reader.next_transaction()) {
    if (transaction->in_replaced_file && !checkpoint.trail.empty() &&
        checkpoint.trail != apply::trail_path_of(group))
      return {.transaction = transaction, .is_in_other_trail = true};
    try {
      const apply::Verdict verdict = apply::judge(checkpoint, *transaction);
      if (verdict == apply::Verdict::New) return {transaction};
      apply::advance(checkpoint, *transaction, verdict);
    } catch (const Error&) {
      return {transaction, true};
    }
  }
  return {};
}

}  // namespace trailkeep::operations
