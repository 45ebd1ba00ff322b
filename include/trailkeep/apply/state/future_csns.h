#pragma once

#include <functional>
#include <vector>

#include "trailkeep/apply/instantiation.h"

namespace trailkeep::apply {

// Logs a warning for each CSN that the group's trail has yet to reach. A mistyped one would skip every
// change.
void warn_of_future_csns(const params::ReplicatSpec& group, FileSystem& files,
                         const std::vector<Instantiation>& entries, const std::function<void()>& on_progress);

}  // namespace trailkeep::apply
