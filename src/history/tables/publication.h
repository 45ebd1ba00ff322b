#pragma once

#include "trailkeep/target/target.h"

namespace trailkeep::history {

// PostgreSQL refuses to delete from a published table that has no replica identity, so this gives the table
// and its partitions one. Outside a transaction. It does nothing on other databases.
void allow_published_deletes(target::Target& target, const TableName& table);

}  // namespace trailkeep::history
