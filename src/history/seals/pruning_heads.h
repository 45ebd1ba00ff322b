#pragma once

#include "trailkeep/history/chain.h"

// The heads, in the state folder, that vouch for prunings. The group's own head cannot, since it moves past
// whatever anyone appends. Each is saved before its commit, so that a file that is read after a snapshot has
// all that the snapshot shows. One that is not in the chain therefore means nothing.
namespace trailkeep::history {

std::string pruning_heads_path(const params::ReplicatSpec& group);
std::vector<Head> read_pruning_heads(const params::ReplicatSpec& group, FileSystem& files);
// Those that are there stay, since a copy of the database may share the state folder.
void add_pruning_heads(const params::ReplicatSpec& group, FileSystem& files, const std::vector<Head>& heads);

}  // namespace trailkeep::history
