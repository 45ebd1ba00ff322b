#include <chrono>

#include "expression/date_format.h"

namespace trailkeep::mapping::expression {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kSecondsPerDay = 86400;
constexpr int64_t kJulianDayAtEpoch = 2'440'588;
// NonStop's 48-bit time counts hundredths of a second from the start of this day, local time.
constexpr chrono::sys_days kNonStopEpoch = chrono::year(1974) / 12 / 31;
constexpr chrono::sys_days kFirstDay = chrono::year(1) / 1 / 1;
constexpr chrono::sys_days kPastLastDay = chrono::year(10000) / 1 / 1;
constexpr int kCenturyPivot = 50;
// Stands in when no input gives a year: it has a 29 February.
constexpr int kAnyYear = 2000;

chrono::sys_days day_of(const DateTime& time) {
  return chrono::floor<chrono::days>(chrono::sys_seconds(chrono::seconds(time.seconds)));
}

int64_t part_of_date(chrono::sys_days day, DatePart part) {
  const chrono::year_month_day date(day);
  const int year = static_cast<int>(date.year());
  switch (part) {
    case DatePart::Century: return year / 100;
    case DatePart::ShortYear: return year % 100;
    case DatePart::Year: return year;
    case DatePart::Day: return static_cast<unsigned>(date.day());
    case DatePart::DayOfYear: return (day - chrono::sys_days(date.year() / 1 / 1)).count() + 1;
    default: return static_cast<unsigned>(date.month());
  }
}

}  // namespace

void DateFields::set(DatePart part, int64_t value) {
  if (part == DatePart::Year) {
    at(DatePart::Century) = value / 100;
    at(DatePart::ShortYear) = value % 100;
    return;
  }
  if (part == DatePart::MonthName) part = DatePart::Month;
  if (part == DatePart::Month || part == DatePart::Day) at(DatePart::DayOfYear).reset();
  at(part) = value;
}

std::optional<DateTime> DateFields::resolve() const {
  int64_t year_number = kAnyYear;
  if (const auto& short_year = at(DatePart::ShortYear)) {
    year_number = at(DatePart::Century).value_or(*short_year < kCenturyPivot ? 20 : 19) * 100 + *short_year;
  }
  const chrono::year year(static_cast<int>(year_number));
  chrono::year_month_day date = year / static_cast<int>(at(DatePart::Month).value_or(1)) /
                                static_cast<int>(at(DatePart::Day).value_or(1));
  if (const auto& day = at(DatePart::DayOfYear))
    date = chrono::sys_days(year / 1 / 1) + chrono::days(*day - 1);

  const int64_t hour = at(DatePart::Hour).value_or(0);
  const int64_t minute = at(DatePart::Minute).value_or(0);
  const int64_t second = at(DatePart::Second).value_or(0);
  if (!date.ok() || date.year() != year || year_number < 1 || hour > 23 || minute > 59 || second > 59) {
    return std::nullopt;
  }
  const int64_t days = chrono::sys_days(date).time_since_epoch().count();
  return DateTime{.seconds = days * kSecondsPerDay + hour * 3600 + minute * 60 + second,
                  .nanos = static_cast<uint32_t>(at(DatePart::Fraction).value_or(0)),
                  .offset_minutes = offset_minutes.value_or(0),
                  .zone = offset_minutes ? DateTime::Zone::Stated : DateTime::Zone::None};
}

int64_t part_of(const DateTime& time, DatePart part) {
  const chrono::sys_days day = day_of(time);
  const int64_t second = time.seconds - day.time_since_epoch().count() * kSecondsPerDay;
  switch (part) {
    case DatePart::WeekdayFrom0:
    case DatePart::WeekdayName: return chrono::weekday(day).c_encoding();
    case DatePart::WeekdayFrom1: return chrono::weekday(day).c_encoding() + 1;
    case DatePart::Hour: return second / 3600;
    case DatePart::Minute: return second / 60 % 60;
    case DatePart::Second: return second % 60;
    default: return part <= DatePart::DayOfYear ? part_of_date(day, part) : time.nanos;
  }
}

std::optional<DateTime> time_from_count(DatePart part, int64_t count, const TimeZone& zone) {
  __int128 micros = count;
  switch (part) {
    case DatePart::JulianDay:
      micros = (micros - kJulianDayAtEpoch) * kSecondsPerDay * kMicrosPerSecond;
      break;
    case DatePart::UnixSeconds: micros *= kMicrosPerSecond; break;
    case DatePart::NonStop:
      micros = micros * 10'000 + Instant(kNonStopEpoch).time_since_epoch().count();
      break;
    default: micros -= kJulianMicrosAtEpoch;
  }
  if (micros < Instant(kFirstDay).time_since_epoch().count() ||
      micros >= Instant(kPastLastDay).time_since_epoch().count()) {
    return std::nullopt;
  }
  const Instant instant(chrono::microseconds(static_cast<int64_t>(micros)));
  if (part == DatePart::JulianUtc || part == DatePart::UnixSeconds) return zone.wall_clock(instant);
  DateTime local = to_date_time(instant);
  local.zone = DateTime::Zone::None;
  if (part == DatePart::JulianDay) local.parts = DateTime::Parts::DateOnly;
  return local;
}

std::optional<int64_t> count_from_time(DatePart part, const DateTime& time, const TimeZone& zone) {
  if (part == DatePart::JulianDay) return day_of(time).time_since_epoch().count() + kJulianDayAtEpoch;
  int64_t seconds = time.seconds;
  if (part != DatePart::JulianLocal) {
    const auto placed = time.zone == DateTime::Zone::None ? zone.place(time) : time;
    if (!placed) return std::nullopt;
    seconds = placed->utc_seconds();
  }
  if (part == DatePart::UnixSeconds) return seconds;
  return seconds * kMicrosPerSecond + time.nanos / 1000 + kJulianMicrosAtEpoch;
}

}  // namespace trailkeep::mapping::expression
