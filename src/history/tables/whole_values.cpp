#include "whole_values.h"

#include <charconv>
#include <cmath>

#include "trailkeep/value/far_time.h"
#include "trailkeep/value/number.h"

namespace trailkeep::history {
namespace {

// Whole microseconds, and the instant without its offset.
DateTime storable_time(DateTime time, const ColumnType& type) {
  if (time.fraction_digits > type.fraction_digits) {
    time.nanos -= time.nanos % nanos_per_digit(type.fraction_digits);
    time.fraction_digits = type.fraction_digits;
  }
  if (!type.keeps_offset) {
    if (time.parts != DateTime::Parts::TimeOnly) time.seconds = time.utc_seconds();
    time.offset_minutes = 0;
  }
  return time;
}

Value number_as_in_trail(const Value& stored, const ColumnType& source, Arena& arena) {
  const Value number =
      stored.kind() == Value::Kind::Text ? parse_number(stored.view(), arena).value_or(stored) : stored;
  if (!source.scale || !number.is_number() || number.kind() == Value::Kind::Float || !is_finite(number))
    return number;
  const Value scaled = rescale(number, *source.scale, arena);
  return same_value(scaled, number) ? scaled : number;
}

template <typename Real>
Value real_in(const Value& text) {
  Real number = 0;
  const std::string_view digits = text.view();
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end() ? Value::real(number, sizeof number == 4) : text;
}

Value float_as_in_trail(const Value& stored, const ColumnType& source) {
  if (stored.kind() == Value::Kind::Text)
    return source.bits == 32 ? real_in<float>(stored) : real_in<double>(stored);
  if (stored.kind() != Value::Kind::Float) return stored;
  const double number = stored.as_real();
  return Value::real(number, source.bits == 32 && static_cast<float>(number) == number);
}

Value time_as_in_trail(const Value& stored, const ColumnType& source) {
  std::optional<DateTime> time;
  if (stored.kind() == Value::Kind::DateTime) time = stored.as_date_time();
  if (stored.kind() == Value::Kind::Text) time = parse_date_time(stored.view());
  if (!time) return stored;
  time->fraction_digits = usual_spelling(*time, source).fraction_digits;
  if (source.family == ColumnType::Family::Date && time->seconds % kSecondsPerDay == 0 && time->nanos == 0)
    time->parts = DateTime::Parts::DateOnly;
  if (source.family == ColumnType::Family::TimestampTz) time->zone = DateTime::Zone::Stated;
  return Value::date_time(*time);
}

}  // namespace

DateTime usual_spelling(DateTime time, const ColumnType& source) {
  time.fraction_digits = source.fraction_digits;
  while (time.nanos % nanos_per_digit(time.fraction_digits) != 0) ++time.fraction_digits;
  const bool has_zone = source.family == ColumnType::Family::TimestampTz || time.offset_minutes != 0;
  time.zone = has_zone ? DateTime::Zone::Stated : DateTime::Zone::None;
  return time;
}

bool is_kept_whole(const Value& whole, const ColumnType& stored) {
  if (whole.kind() == Value::Kind::Float) {
    const double number = whole.as_real();
    return (std::isfinite(number) || stored.holds_non_finite) && (number != 0 || !std::signbit(number));
  }
  if (whole.kind() != Value::Kind::DateTime) return false;
  const DateTime time = whole.as_date_time();
  const DateTime part = storable_time(time, stored);
  return part.nanos == time.nanos && part.offset_minutes == time.offset_minutes;
}

Value storable_part(const Value& whole, const ColumnType& stored) {
  if (whole.kind() == Value::Kind::Float) {
    return std::isfinite(whole.as_real()) || stored.holds_non_finite
               ? Value::real(whole.as_real() + 0.0, whole.is_single())
               : Value::null();
  }
  if (whole.kind() == Value::Kind::DateTime)
    return Value::date_time(storable_time(whole.as_date_time(), stored));
  if (const std::optional<FineTime> fine = parse_fine_time(to_text(whole)))
    return Value::date_time(storable_time(fine->time, stored));
  // In an hour that its region had twice, a time has no one instant.
  const auto time = parse_date_time_in_region(to_text(whole));
  return time ? Value::date_time(storable_time(*time, stored)) : Value::null();
}

Value as_in_trail(const Value& stored, const ColumnType& source, Arena& arena) {
  using Family = ColumnType::Family;
  switch (source.family) {
    case Family::Integer:
    case Family::Decimal: return number_as_in_trail(stored, source, arena);
    case Family::Float: return float_as_in_trail(stored, source);
    case Family::Date:
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz: return time_as_in_trail(stored, source);
    default: return stored;
  }
}

}  // namespace trailkeep::history
