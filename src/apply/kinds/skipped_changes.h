#pragma once

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/apply/routing/route.h"

namespace trailkeep::apply {

// A snapshot is always loaded, but a start point or an instantiation CSN may skip the changes that follow it.
struct SkippedChanges {
  std::string cause;
  std::string advice;  // the command that undoes it
};

std::optional<SkippedChanges> skipped_after(const trail::Transaction& snapshot,
                                            const params::ReplicatSpec& group, const Route& route,
                                            const StartPoint& start);
void warn_of(const std::optional<SkippedChanges>& skipped, const Binding& binding);

}  // namespace trailkeep::apply
