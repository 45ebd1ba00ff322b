#pragma once

#include "trailkeep/target/target.h"
#include "trailkeep/trail/table_def.h"

// Both work outside a transaction, and leave the user's own indexes alone.
namespace trailkeep::history {

// Gives a history table an index on _seq and one on this definition's key.
// True if any was made or dropped.
bool ensure_indexes(target::Target& target, const TableSchema& table, const std::string& stored_name,
                    const trail::TableDef& recorded);
void drop_indexes(target::Target& target, const TableName& table);

}  // namespace trailkeep::history
