#pragma once

#include "session.h"

namespace trailkeep::apply {

// Reads the checkpoint on a new connection, stores a start point in it if one was given, and publishes it.
// Refuses a target that has none though the group has run.
void open_checkpoint(const Session::Parts& parts, CheckpointTable& checkpoints, AuditTable& audit,
                     history::Store& history);

}  // namespace trailkeep::apply
