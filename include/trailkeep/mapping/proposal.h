#pragma once

#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/trail/table_def.h"

namespace trailkeep::mapping {

// Whether a database takes "Name" and name for two columns.
enum class ColumnCase { Counts, IsIgnored };

// Adds to a table that is yet to be created the columns that this map fills, and for a replica its key. A
// column that it has already gets a type that holds both.
void propose_columns(const params::MapSpec& map, const trail::TableDef& source, ColumnCase column_case,
                     TableSchema& table);

}  // namespace trailkeep::mapping
