#pragma once

#include <functional>
#include <set>
#include <vector>

#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

// Each definition in the group's trail, in order, then those of its definitions files that the trail has not
// used. Of those that only changes before `from` use, just the last of a table that has no later one.
// `with_snapshot` gets the names of the tables that have one from there on.
std::vector<trail::TableDef> source_definitions(const params::ReplicatSpec& group, FileSystem& files,
                                                Position from = {},
                                                std::set<std::string>* with_snapshot = nullptr);

// The last definition of each table before a position. Reads past damage, and calls `on_progress` now and
// then.
std::vector<trail::TableDef> definitions_at(const params::ReplicatSpec& group, FileSystem& files,
                                            Position end, const std::function<void()>& on_progress);

// Whether any such definition meets a condition. Reads past damage, and calls `on_progress` now and then.
bool any_definition(const params::ReplicatSpec& group, FileSystem& files,
                    const std::function<bool(const trail::TableDef&)>& meets,
                    const std::function<void()>& on_progress);

}  // namespace trailkeep::apply
