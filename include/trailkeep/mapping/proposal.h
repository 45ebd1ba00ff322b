#pragma once

#include "trailkeep/params/group_spec.h"
#include "trailkeep/trail/table_def.h"

namespace trailkeep::mapping {

// Adds to a table that is yet to be created the columns that this map fills, and for a replica its key. A
// column that it has already takes the new type.
void propose_columns(const params::MapSpec& map, const trail::TableDef& source, TableSchema& table);

}  // namespace trailkeep::mapping
