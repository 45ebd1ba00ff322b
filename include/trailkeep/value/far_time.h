#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "trailkeep/value/column_type.h"
#include "trailkeep/value/date_time.h"

// Dates and times that a source can have and a DateTime cannot hold. They travel as Text.
namespace trailkeep {

// Reads, in PostgreSQL's ISO form, a value of this family that a DateTime cannot hold: an infinity, a year BC
// or past 9999, or 24:00:00. Gives that server's count: days for a date, otherwise microseconds, from
// 2000-01-01 or from midnight. Nothing for any other text.
std::optional<int64_t> parse_far_time(std::string_view text, ColumnType::Family family);

// Reads a date or timestamp of a year BC or past 9999. The result can be counted with, but not written.
std::optional<DateTime> parse_far_year(std::string_view text);

// MySQL's date or timestamp with a year, month or day of zero.
bool is_zero_date(std::string_view text);

// Reads a time that is no time of day: 24:00:00, or MySQL's, from -838:59:59 to 838:59:59. The result is
// TimeOnly, and can be counted with, but not written.
std::optional<DateTime> parse_duration(std::string_view text);

// Db2's timestamp, with ten to twelve digits of a second.
struct FineTime {
  DateTime time;
  uint32_t picos = 0;  // beyond its nanos
};
std::optional<FineTime> parse_fine_time(std::string_view text);

}  // namespace trailkeep
