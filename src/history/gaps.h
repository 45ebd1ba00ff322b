#pragma once

#include "trailkeep/history/catalog.h"

// Where a table's history does not say what it held: before its first snapshot, and from a gap to the next.
namespace trailkeep::history {

// Holds for the rows that empty the table or open a gap, in a form that an index serves.
std::string marks_condition(const target::Target& target, const HistoryTable& table);

// Selects a row for each such stretch: since_csn and since_time, up to which history is right, or NULL at its
// beginning; cause; gap_seq; load_seq, load_csn and load_time, of the snapshot that ends it, if one has; and
// first_seq, of the snapshot before.
std::string gaps_sql(const target::Target& target, const HistoryTable& table);

// Whether it can have any, as only a table from our own extract can.
bool may_have_gaps(const HistoryTable& table);

// How much of the history up to `last_seq` a baseline may replace: not a gap that is still open there.
uint64_t before_open_gap(target::Target& target, const HistoryTable& table, uint64_t last_seq);

}  // namespace trailkeep::history
