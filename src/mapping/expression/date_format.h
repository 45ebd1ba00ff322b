#pragma once

#include <array>

#include "expression/compiler.h"

namespace trailkeep::mapping::expression {

inline constexpr int64_t kJulianMicrosAtEpoch = 210'866'760'000'000'000;

enum class DatePart : uint8_t {
  // Written as digits of a fixed width, or as three letters.
  Century,
  ShortYear,
  Year,
  Month,
  MonthName,
  Day,
  DayOfYear,
  WeekdayFrom0,
  WeekdayFrom1,
  WeekdayName,
  Hour,
  Minute,
  Second,
  Fraction,
  // Counts since an epoch, of any width.
  JulianDay,
  JulianUtc,
  JulianLocal,
  UnixSeconds,
  NonStop,
  Literal,
};

// What the inputs of one @DATE have said so far; a later one overrides an earlier.
class DateFields {
 public:
  void set(DatePart part, int64_t value);
  // Nothing if they name no real date.
  std::optional<DateTime> resolve() const;

  std::optional<int16_t> offset_minutes;

 private:
  std::optional<int64_t>& at(DatePart part) { return parts_[static_cast<size_t>(part)]; }
  const std::optional<int64_t>& at(DatePart part) const { return parts_[static_cast<size_t>(part)]; }

  std::array<std::optional<int64_t>, static_cast<size_t>(DatePart::JulianDay)> parts_;
};

// A format of @DATE, such as YYYY-MM-DD.
class DateFormat {
 public:
  enum class Use { Input, Output };
  // Throws Error(Config).
  DateFormat(const Expr& format, Use use);

  bool gives_year() const;
  bool needs_year() const;

  // False if the value does not fit the format. Times in UTC are read into, and written from, `zone`.
  bool read(const Value& value, const TimeZone& zone, DateFields& fields, Arena& arena) const;
  Value write(const DateTime& time, const TimeZone& zone, Arena& arena) const;
  // For a column or a comparison that wants a time: the parts that the format names, in any order. As write()
  // if they make no time.
  Value write_as_time(const DateTime& time, const TimeZone& zone, Arena& arena) const;

  struct Piece {
    DatePart part;
    std::string text;  // as long as the piece's digits
  };

 private:
  bool read_text(std::string_view text, DateFields& fields) const;
  void read_time(const DateTime& time, DateFields& fields) const;

  std::vector<Piece> pieces_;
  size_t width_ = 0;
};

// The number in one part of a time. Names count as their months and as WeekdayFrom0; Fraction is nanoseconds.
int64_t part_of(const DateTime& time, DatePart part);

// Times as counts since an epoch.
std::optional<DateTime> time_from_count(DatePart part, int64_t count, const TimeZone& zone);
std::optional<int64_t> count_from_time(DatePart part, const DateTime& time, const TimeZone& zone);

}  // namespace trailkeep::mapping::expression
