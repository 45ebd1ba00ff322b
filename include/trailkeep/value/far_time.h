#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "trailkeep/value/column_type.h"

namespace trailkeep {

// Reads, in PostgreSQL's ISO form, a value of this family that a DateTime cannot hold: an infinity, a year BC
// or past 9999, or 24:00:00. Gives that server's count: days for a date, otherwise microseconds, from
// 2000-01-01 or from midnight. Nothing for any other text.
std::optional<int64_t> parse_far_time(std::string_view text, ColumnType::Family family);

}  // namespace trailkeep
