#pragma once

#include "trailkeep/history/record.h"

namespace trailkeep::history {

// What a distributed table has in _shard_key. Citus takes no NULL there and cannot change the column's type,
// so the source's key itself would not do. `key` gives the places of the key in the record's values.
void write_shard_key(std::string& out, const Record& record, std::span<const size_t> key);

}  // namespace trailkeep::history
