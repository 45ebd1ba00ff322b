#pragma once

#include "trailkeep/params/feed_spec.h"
#include "trailkeep/trail/feed.h"

// Carrying a trail to another host, byte for byte (docs/pump.md).
namespace trailkeep::pump {

// Each ends only by an Error or by Feed::Stopped, and can then be called again.
void send_trail(const params::GroupSpec& group, trail::Feed& feed);
void collect_trails(const params::GroupSpec& group, trail::Feed& feed);

// Throws Error(Config) if the group's certificate, key or CA cannot be used.
void check_certificates(const params::GroupSpec& group);

}  // namespace trailkeep::pump
