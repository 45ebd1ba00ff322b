#include "trailkeep/value/far_time.h"

#include <algorithm>
#include <charconv>

namespace trailkeep {
namespace {

constexpr int64_t kSecondsTo2000 = 946'684'800;
constexpr std::string_view kNumerals = "0123456789";

}  // namespace

std::optional<DateTime> parse_far_year(std::string_view text) {
  constexpr int64_t kDaysPerCycle = 146'097;  // the calendar repeats every 400 years
  const bool is_bc = text.ends_with(" BC");
  if (is_bc) text.remove_suffix(3);
  int64_t year = 0;
  const char* rest = std::from_chars(text.begin(), text.end(), year).ptr;
  if (year < (is_bc ? 1 : 10'000) || year > (is_bc ? 4714 : 5'874'897)) return std::nullopt;
  const int64_t years_past_2000 = (is_bc ? 1 - year : year) - 2000;
  auto time = parse_date_time(std::to_string(2000 + years_past_2000 % 400).append(rest, text.end()));
  if (time) time->seconds += years_past_2000 / 400 * kDaysPerCycle * kSecondsPerDay;
  return time;
}

std::optional<int64_t> parse_far_time(std::string_view text, ColumnType::Family family) {
  using Family = ColumnType::Family;
  constexpr int64_t kMicrosPerDay = kSecondsPerDay * 1'000'000;
  constexpr int64_t kSecondsToYear294277 = 9'223'371'331'200;
  const bool is_date = family == Family::Date;
  if (family == Family::Time) return text == "24:00:00" ? std::optional(kMicrosPerDay) : std::nullopt;
  if (text == "infinity") return is_date ? INT32_MAX : INT64_MAX;
  if (text == "-infinity") return is_date ? INT32_MIN : INT64_MIN;

  const auto time = parse_far_year(text);
  if (!time || is_date != (time->parts == DateTime::Parts::DateOnly) ||
      (family == Family::TimestampTz) != (time->zone == DateTime::Zone::Stated))
    return std::nullopt;
  const int64_t seconds = time->utc_seconds() - kSecondsTo2000;
  if (is_date) return seconds / kSecondsPerDay;
  if (seconds >= kSecondsToYear294277) return std::nullopt;
  return seconds * 1'000'000 + time->nanos / 1000;
}

bool is_zero_date(std::string_view text) {
  if (text.size() < 10 || text[4] != '-') return false;
  std::string real(text);
  if (text.starts_with("0000")) real[0] = '2';
  if (text.substr(5, 2) == "00") real[6] = '1';
  if (text.substr(8, 2) == "00") real[9] = '1';
  return real != text && parse_date_time(real);
}

std::optional<DateTime> parse_duration(std::string_view text) {
  constexpr int64_t kMostHours = 838;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  uint16_t hours = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), hours);
  if (error != std::errc() || hours > kMostHours || (hours < 24 && !negative)) return std::nullopt;
  auto time = parse_date_time(std::string("00").append(rest, text.end()));
  if (!time || time->parts != DateTime::Parts::TimeOnly || time->zone != DateTime::Zone::None)
    return std::nullopt;
  time->seconds += int64_t{hours} * 3600;
  if (negative) {
    time->seconds = -time->seconds - (time->nanos != 0 ? 1 : 0);
    if (time->nanos != 0) time->nanos = nanos_per_digit(0) - time->nanos;
  }
  return time;
}

std::optional<FineTime> parse_fine_time(std::string_view text) {
  const size_t point = text.find('.');
  if (point == text.npos) return std::nullopt;
  const size_t end = std::min(text.find_first_not_of(kNumerals, point + 1), text.size());
  const size_t past_nanos = point + 10;
  if (end <= past_nanos || end > past_nanos + 3) return std::nullopt;
  const auto time = parse_date_time(std::string(text.substr(0, past_nanos)).append(text.substr(end)));
  if (!time) return std::nullopt;
  FineTime fine{*time};
  for (size_t at = past_nanos; at < past_nanos + 3; ++at)
    fine.picos = fine.picos * 10 + (at < end ? static_cast<uint32_t>(text[at] - '0') : 0);
  return fine;
}

}  // namespace trailkeep
