#pragma once

#include "trailkeep/target/target.h"

// On MySQL a map may keep history in another database than the URL's. A copy of the URL's database then has
// records of a table that was not copied with it. The table's comment names the one database whose groups may
// write to it or prune it. Both functions do nothing for any other table.
namespace trailkeep::history {

// Outside a transaction. Throws Error(Config) if it may be another database's.
void require_keeper(target::Target& target, const TableName& table);
// The same, and then writes the comment.
void become_keeper(target::Target& target, const TableName& table);

}  // namespace trailkeep::history
