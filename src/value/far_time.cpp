#include "trailkeep/value/far_time.h"

#include <charconv>

#include "trailkeep/value/date_time.h"

namespace trailkeep {

std::optional<int64_t> parse_far_time(std::string_view text, ColumnType::Family family) {
  using Family = ColumnType::Family;
  constexpr int64_t kMicrosPerDay = kSecondsPerDay * 1'000'000;
  constexpr int64_t kDaysPerCycle = 146'097;  // the calendar repeats every 400 years
  constexpr int64_t kDaysTo2000 = 10'957;
  const bool is_date = family == Family::Date;
  if (family == Family::Time) return text == "24:00:00" ? std::optional(kMicrosPerDay) : std::nullopt;
  if (text == "infinity") return is_date ? INT32_MAX : INT64_MAX;
  if (text == "-infinity") return is_date ? INT32_MIN : INT64_MIN;

  const bool is_bc = text.ends_with(" BC");
  if (is_bc) text.remove_suffix(3);
  int64_t year = 0;
  const char* rest = std::from_chars(text.begin(), text.end(), year).ptr;
  if (year < (is_bc ? 1 : 10'000) || year > (is_bc ? 4714 : is_date ? 5'874'897 : 294'276))
    return std::nullopt;
  const int64_t years_past_2000 = (is_bc ? 1 - year : year) - 2000;
  const auto near = parse_date_time(std::to_string(2000 + years_past_2000 % 400).append(rest, text.end()));
  if (!near || is_date != (near->parts == DateTime::Parts::DateOnly) ||
      (family == Family::TimestampTz) != (near->zone == DateTime::Zone::Stated))
    return std::nullopt;
  const int64_t seconds =
      near->utc_seconds() + (years_past_2000 / 400 * kDaysPerCycle - kDaysTo2000) * kSecondsPerDay;
  return is_date ? seconds / kSecondsPerDay : seconds * 1'000'000 + near->nanos / 1000;
}

}  // namespace trailkeep
