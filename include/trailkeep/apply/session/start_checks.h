#pragma once

#include "trailkeep/apply/routing/router.h"
#include "trailkeep/apply/state/known_maps.h"

namespace trailkeep::apply {

// For a group with no checkpoint in the target. Throws Error(Data) if it has run before.
void refuse_lost_checkpoint(const params::ReplicatSpec& group, FileSystem& files, history::Store& history,
                            uint64_t revision_seen);

// Throws Error(Config) if the group has passed an instantiation CSN without catching up.
void refuse_passed_instantiations(const params::ReplicatSpec& group, const Instantiations& instantiations,
                                  const KnownMaps& maps, const Checkpoint& checkpoint);

// For the first transaction of a group that begins at the trail's oldest file. Throws Error(Config) if files
// that it needs may have been purged.
void refuse_trail_past_start(const params::ReplicatSpec& group, FileSystem& files,
                             const Instantiations& instantiations, const StartPoint& start,
                             const trail::Transaction& first);

// For a change before a new group's start point. Throws Error(Config) if a table that was loaded earlier
// needs it.
void refuse_start_past_instantiation(const params::ReplicatSpec& group, Router& router,
                                     const trail::TableDef& source, const trail::Transaction& transaction);

}  // namespace trailkeep::apply
