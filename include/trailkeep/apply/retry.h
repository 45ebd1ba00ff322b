#pragma once

#include <functional>
#include <set>
#include <string>

#include "trailkeep/apply/exceptions.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

struct RetryResult {
  bool done = false;
  std::string outcome;  // what became of the change, or why it failed again
};

// Applies discarded changes by the group's maps as they are now, in order and each in a commit of its own, in
// which it is closed. With no ids, all that are open, but none that would empty a table. The group may be
// running.
void retry_exceptions(const params::GroupSpec& group, const Services& services, const std::set<uint64_t>& ids,
                      const std::function<void(const Exception&, const RetryResult&)>& report);

}  // namespace trailkeep::apply
