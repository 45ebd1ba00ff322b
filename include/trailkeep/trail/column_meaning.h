#pragma once

#include "trailkeep/trail/table_def.h"
#include "trailkeep/value/meaning.h"

namespace trailkeep::trail {

// What the column's values stand for. type_of() tells only how a trail carries them, and history is sealed
// by that.
Meaning meaning_of(const ColumnDef& column);

// The type for a replica's column: as type_of(), but a number's if the values are numbers, with the precision
// that PostgreSQL declares.
ColumnType replica_type_of(const ColumnDef& column);

}  // namespace trailkeep::trail
