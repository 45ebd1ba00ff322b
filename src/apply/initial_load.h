#pragma once

#include "router.h"
#include "sender.h"

namespace trailkeep::apply {

// Before a snapshot's first row: does with a replica's rows what its map says. Throws Error(Config) if there
// are some and it says nothing.
void make_room_for_snapshot(const params::GroupSpec& group, const Leg& leg, Sender& sender);

}  // namespace trailkeep::apply
