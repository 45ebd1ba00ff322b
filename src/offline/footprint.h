#pragma once

#include <vector>

#include "trailkeep/apply/routing/route.h"

namespace trailkeep::offline {

// One write that a change makes to a table of the user's.
struct Footprint {
  RowWrite::Kind kind = RowWrite::Kind::Insert;
  ColumnList key_columns;
  OwnedRow key;                   // by which an update or delete finds its row
  OwnedRow values;                // of an insert or update
  std::vector<std::string> rows;  // the identities of its row's key, before and after
};

// Maps a change along a bound map, and writes nothing. Throws a RowError as a run would, and Error(Config) if
// the map would have to read the target.
std::vector<Footprint> footprints_of(const apply::Binding& binding, const mapping::Plan::Input& input);

// Whether the row's columns that this write would replace still have the values that the change found at the
// source. False where the change does not carry those.
bool is_row_as_before(target::Target& target, const apply::Binding& binding,
                      const mapping::Plan::Input& input, const Footprint& write);

}  // namespace trailkeep::offline
