#pragma once

#include <optional>

#include "trailkeep/value/column_type.h"
#include "trailkeep/value/value.h"

// Between a value as the trail carries it and what a column of a history table holds of it.
namespace trailkeep::history {

inline bool is_date_or_time(const ColumnType& type) {
  using Family = ColumnType::Family;
  return type.family == Family::Date || type.family == Family::Time || type.family == Family::Timestamp ||
         type.family == Family::TimestampTz;
}

// Whether values of this type may come as Text that no column is trusted to keep, such as MySQL's zero date.
inline bool may_be_off_calendar(const ColumnType& source) {
  return is_date_or_time(source) && !source.holds_far_times;
}

// Whether a column of type `stored`, which may_fall_short, keeps all of this present value.
bool is_kept_whole(const Value& whole, const ColumnType& stored);
// What such a column holds of it; NULL if nothing.
Value storable_part(const Value& whole, const ColumnType& stored);

// A stored value, or the text of one, as the trail shows a value of type `source`. It loses nothing.
Value as_in_trail(const Value& stored, const ColumnType& source, Arena& arena);

// The one spelling of a time where the database keeps and compares it as text.
DateTime usual_spelling(DateTime time, const ColumnType& source);

}  // namespace trailkeep::history
