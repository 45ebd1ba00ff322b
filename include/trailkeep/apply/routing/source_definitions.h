#pragma once

#include <set>
#include <vector>

#include "trailkeep/apply/services.h"
#include "trailkeep/trail/browser.h"

namespace trailkeep::apply {

// Each definition in the group's trail, in order, then those of its definitions files that the trail has not
// used. Of those that only changes before `from` use, just the last of a table that has no later one.
// `with_snapshot` gets the names of the tables that have one from there on.
std::vector<trail::TableDef> source_definitions(const params::ReplicatSpec& group, FileSystem& files,
                                                Position from = {},
                                                std::set<std::string>* with_snapshot = nullptr);

trail::BrowseOptions browse_options_for(const params::ReplicatSpec& group, FileSystem& files);

}  // namespace trailkeep::apply
