#include "fit_parts.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/far_time.h"

namespace trailkeep::mapping {
namespace {

constexpr std::string_view kOfASecond = "of a second";
constexpr size_t kDateLength = 10;

FineTime time_in(const Value& value) {
  if (value.kind() == Value::Kind::DateTime) return {value.as_date_time()};
  if (value.kind() == Value::Kind::Text) {
    const std::string_view text = trim(value.view());
    if (const auto time = parse_date_time(text)) return {*time};
    if (const auto time = parse_fine_time(text)) return *time;
    if (const auto time = parse_date_time_in_region(text)) return {*time};
    if (is_zero_date(text)) {
      reject_value(
          "a zero date is not a valid date here; use a column of text, or a colmap such as "
          "@IF(c = '0000-00-00', @NULL, c)");
    }
  }
  reject_value("the value is not a valid date or time");
}

// A time that we made ourselves, such as a commit time, may be cut to the part that the column holds.
void keep_parts(FineTime& fine, DateTime::Parts wanted) {
  using Parts = DateTime::Parts;
  DateTime& time = fine.time;
  if (time.parts == wanted) return;
  if (time.parts == Parts::TimeOnly) reject_value("the value has no date");
  const int64_t time_of_day = (time.seconds % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay;
  const bool ours = time.zone == DateTime::Zone::Implied;
  if (wanted == Parts::TimeOnly) {
    if (!ours) reject_value("the value's date would be lost; cut it off with @DATE");
    time.seconds = time_of_day;
  } else if (wanted == Parts::DateOnly) {
    if (!ours && (time_of_day != 0 || time.nanos != 0 || fine.picos != 0)) {
      reject_value("the value's time of day would be lost; use a timestamp column, or cut it off with @DATE");
    }
    time.seconds -= time_of_day;
    time.nanos = 0;
  }
  time.parts = wanted;
}

void keep_zone(DateTime& time, const ColumnType& type, const std::optional<TimeZone>& source_zone) {
  using Zone = DateTime::Zone;
  const bool ours = time.zone == Zone::Implied;
  const bool is_instant = type.family == ColumnType::Family::TimestampTz;
  if (is_instant && time.zone == Zone::None) {
    if (!source_zone)
      fail(errors::kUnknownTimeZone, "the trail's time zone is not a known one; set source_time_zone");
    const auto placed = source_zone->place(time);
    if (!placed)
      reject_value(
          "the clocks of the source's zone skipped this time or showed it twice; see source_time_zone");
    time = *placed;
  } else if (type.keeps_offset) {
    if (ours && time.offset_minutes != 0) time.zone = Zone::Stated;
  } else if (!is_instant) {
    if (!ours && time.offset_minutes != 0)
      reject_value("the value's zone would be lost; use a column with one");
    time.zone = Zone::None;
    time.offset_minutes = 0;
  }
}

DateTime fit_ordinary_time(FineTime fine, const ColumnType& type, const std::optional<TimeZone>& source_zone,
                           const Fitter::Work& work) {
  keep_parts(fine, type.family == ColumnType::Family::Date   ? DateTime::Parts::DateOnly
                   : type.family == ColumnType::Family::Time ? DateTime::Parts::TimeOnly
                                                             : DateTime::Parts::Both);
  DateTime& time = fine.time;
  keep_zone(time, type, source_zone);
  const uint32_t dropped = time.nanos % nanos_per_digit(type.fraction_digits);
  if (dropped != 0 || fine.picos != 0) give_up_digits(work, kOfASecond);
  time.nanos -= dropped;
  time.fraction_digits = std::min(time.fraction_digits, type.fraction_digits);
  return time;
}

// The text of a time, with no more digits of a second than the column has.
Value with_fraction_fitted(std::string text, const ColumnType& type, const Fitter::Work& work) {
  if (const size_t point = text.find('.'); point != text.npos) {
    const size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
    const size_t kept = std::min<size_t>(point + 1 + type.fraction_digits, end);
    if (text.find_first_not_of('0', kept) < end) give_up_digits(work, kOfASecond);
    const size_t from = type.fraction_digits == 0 ? point : kept;
    text.erase(from, end - from);
  }
  return Value::text(work.arena.copy(text));
}

// Its time of day is fitted as that of any other day.
Value fit_zero_date(std::string_view text, ColumnType type, const Fitter::Work& work) {
  if (type.family == ColumnType::Family::TimestampTz) type.family = ColumnType::Family::Timestamp;
  const std::string other_day = std::string("2000-01-01").append(text.substr(kDateLength));
  std::string fitted;
  append_date_time(fitted, fit_ordinary_time(time_in(Value::text(other_day)), type, {}, work));
  return Value::text(work.arena.copy(fitted.replace(0, kDateLength, text.substr(0, kDateLength))));
}

// Nothing unless the text is a time that only some databases have, and this column holds it.
std::optional<Value> fit_far_time(std::string_view text, const ColumnType& type, const Fitter::Work& work) {
  const bool is_time = type.family == ColumnType::Family::Time;
  // Ordinary text of such a form is more likely a mistake than a time.
  const bool is_source_time = work.meaning == Meaning::Time;
  const bool as_text = type.stored_as_text && is_source_time;
  if (((type.holds_far_times || as_text) && parse_far_time(text, type.family)) ||
      (as_text && type.family == ColumnType::Family::Timestamp && parse_far_year(text))) {
    return with_fraction_fitted(std::string(text), type, work);
  }
  if (!as_text && !(type.holds_zero_dates && is_source_time)) return std::nullopt;
  if (is_time && parse_duration(text)) return with_fraction_fitted(std::string(text), type, work);
  if (!is_time && is_zero_date(text)) return fit_zero_date(text, type, work);
  return std::nullopt;
}

}  // namespace

Value fit_time(const Value& value, const ColumnType& type, const std::optional<TimeZone>& source_zone,
               const Fitter::Work& work) {
  if (value.kind() == Value::Kind::Text) {
    if (const auto far = fit_far_time(value.view(), type, work)) return *far;
  }
  return Value::date_time(fit_ordinary_time(time_in(value), type, source_zone, work));
}

}  // namespace trailkeep::mapping
