#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "trailkeep/base/clock.h"

namespace trailkeep {

inline constexpr int64_t kSecondsPerDay = 86'400;

// What the last of so many fraction digits is worth.
inline uint32_t nanos_per_digit(int fraction_digits) {
  static constexpr uint32_t kNanos[] = {1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000,
                                        10'000,        1'000,       100,        10,        1};
  return kNanos[fraction_digits];
}

// A wall-clock reading in the proleptic Gregorian calendar, years 1 to 9999, with or without a zone.
struct DateTime {
  enum class Parts : uint8_t { Both, DateOnly, TimeOnly };
  enum class Zone : uint8_t {
    None,
    Stated,   // the offset is part of the value
    Implied,  // an instant shown in the group's zone, such as a commit time: its text has no offset
  };

  int64_t seconds = 0;  // of the wall clock since 1970-01-01 00:00:00; since midnight if TimeOnly
  uint32_t nanos = 0;
  int16_t offset_minutes = 0;   // east of UTC
  uint8_t fraction_digits = 0;  // how many its text shows, 0 to 9
  Parts parts = Parts::Both;
  Zone zone = Zone::None;

  int64_t utc_seconds() const { return seconds - offset_minutes * 60; }
  bool operator==(const DateTime&) const = default;
};

// Reads `YYYY-MM-DD`, `HH:MI[:SS[.fraction]]`, or both with a colon, blank or T between them; then an
// optional `Z`, `+HH` or `+HH:MI`. Nothing if the text has another form or names no real date.
std::optional<DateTime> parse_date_time(std::string_view text);

// `separator` stands between date and time: a blank for SQL, or a colon as in a trail, which also
// has a blank before an offset.
void append_date_time(std::string& out, const DateTime& time, char separator = ' ');

// In UTC, with six fraction digits and an implied zone.
DateTime to_date_time(Instant instant);
// Drops digits below a microsecond; a value with no zone counts as UTC.
Instant to_instant(const DateTime& time);
// As in 2015-11-05T18:45:36.000000Z.
std::string to_iso(Instant instant);

// An IANA zone or a fixed offset such as +09:00. Cheap to copy.
class TimeZone {
 public:
  TimeZone() = default;  // UTC
  static std::optional<TimeZone> find(std::string_view name);

  // Six fraction digits and an implied zone.
  DateTime wall_clock(Instant instant) const;
  // Gives a wall-clock reading its offset here. Nothing if the clocks skipped it or showed it twice.
  std::optional<DateTime> place(DateTime wall_clock) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

// Reads a date and time followed by a blank and the name of a region, and gives it the region's offset.
std::optional<DateTime> parse_date_time_in_region(std::string_view text);

}  // namespace trailkeep
