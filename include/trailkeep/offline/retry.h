#pragma once

#include <functional>
#include <set>
#include <string>

#include "trailkeep/apply/exceptions.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::offline {

struct RetryResult {
  bool done = false;
  std::string outcome;  // what became of the change, or why it failed again
};

struct RetryRequest {
  enum class Conflicts { Refuse, Overwrite };

  std::set<uint64_t> ids;  // with none, all that are open, but none that would empty a table
  // For a change that would undo a later one, or of which that cannot be ruled out.
  Conflicts conflicts = Conflicts::Refuse;
};

// Applies discarded changes by the group's maps as they are now, in order and each in a commit of its own, in
// which it is closed. The group may be running.
void retry_exceptions(const params::ReplicatSpec& group, const apply::Services& services,
                      const RetryRequest& request,
                      const std::function<void(const apply::Exception&, const RetryResult&)>& report);

// Closes them unapplied, all or none, with an audit row.
void dismiss_exceptions(const params::ReplicatSpec& group, const apply::Services& services,
                        const std::set<uint64_t>& ids);

}  // namespace trailkeep::offline
