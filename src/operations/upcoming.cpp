#include "upcoming.h"

#include "trailkeep/apply/repeats.h"
#include "trailkeep/base/error.h"

namespace trailkeep::operations {

Upcoming find_upcoming(trail::Reader& reader, apply::Checkpoint& checkpoint) {
  reader.seek(checkpoint.cursor);
  while (const trail::Transaction* transaction = reader.next_transaction()) {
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
