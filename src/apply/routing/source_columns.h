#pragma once

#include "route.h"
#include "state/bindings.h"

// What a change to a source table's columns means for a map.
namespace trailkeep::apply {

// For a bound table of the user's. Throws Error(Config), with the ALTER, if a source column would go nowhere
// that did not when the map was first bound; and under mapallcolumns, if any is not copied.
void require_every_column_kept(target::Target& target, const Binding& binding, const BindingRecord& record);

struct PossibleRename {
  std::string excluded;
  std::vector<std::string> candidates;  // columns that are not excluded
};

// A definition has no more than names and their order, so a rename can only be ruled out. ToAnyName also
// allows for the name of a column that was dropped meanwhile.
enum class Renames { ToNewNames, ToAnyName };
std::optional<PossibleRename> possible_rename_of_excluded(const params::MapSpec& map,
                                                          const trail::TableDef& old,
                                                          const trail::TableDef& current, Renames renames);

}  // namespace trailkeep::apply
