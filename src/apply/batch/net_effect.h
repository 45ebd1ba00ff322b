#pragma once

#include <span>

#include "trailkeep/apply/batch/schedule.h"

namespace trailkeep::apply {

// Whether writes to this table by this key can be merged and reordered without anything noticing.
bool can_merge(const TableSchema& table, const RowKey& key);

// Adds what `rows` come to, set-wise. They are in source order and share a table and a key for which
// can_merge holds. Writing it fails with a RowError if and only if writing them one by one would.
void add_net_effect(Schedule& schedule, std::span<const RowWrite> rows, const RowKey& key);

}  // namespace trailkeep::apply
