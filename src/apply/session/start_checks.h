#pragma once

#include "session.h"

namespace trailkeep::apply {

// For a group with no checkpoint in the target. Throws Error(Data) if it has run before.
void refuse_lost_checkpoint(const params::ReplicatSpec& group, FileSystem& files, history::Store& history,
                            uint64_t revision_seen);

// Throws Error(Config) if the group has passed an instantiation CSN without catching up.
void refuse_passed_instantiations(const params::ReplicatSpec& group, const Instantiations& instantiations,
                                  const KnownMaps& maps, const Checkpoint& checkpoint);

// For the first transaction of a group that begins at the trail's oldest file. Throws Error(Config) if files
// that it needs may have been purged.
void refuse_trail_past_start(const params::ReplicatSpec& group, const Instantiations& instantiations,
                             const StartPoint& start, const trail::Transaction& first);

// For a change before a new group's start point. Throws Error(Config) if a table that was loaded earlier
// needs it.
void refuse_start_past_instantiation(const params::ReplicatSpec& group, Router& router,
                                     const trail::TableDef& source, const trail::Transaction& transaction);

// Reads the checkpoint on a new connection, stores a start point in it if one was given, and publishes it.
// Refuses a target that has none though the group has run.
void open_checkpoint(const Session::Parts& parts, CheckpointTable& checkpoints, AuditTable& audit,
                     history::Store& history);

}  // namespace trailkeep::apply
