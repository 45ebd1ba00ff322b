#include "trailkeep/mapping/fit.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/far_time.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping {
namespace {

using Family = ColumnType::Family;
using Kind = Value::Kind;

[[noreturn]] void reject_overflow() {
  throw RowError(RowError::Cause::Overflow, "the number is out of range");
}

[[noreturn]] void reject_length(size_t length, std::string_view unit) {
  throw RowError(RowError::Cause::TooLong, fmt::format("a value of {} {} is too long", length, unit));
}

// NUL becomes \x00, and a backslash that could be taken for the start of an escape becomes \x5C.
std::string escape_nul(std::string_view text, bool backslashes_too) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view ahead = text.substr(at, 4);
    if (text[at] == '\0') {
      escaped += "\\x00";
    } else if (backslashes_too && (ahead == "\\x00" || ahead == "\\x5C")) {
      escaped += "\\x5C";
    } else {
      escaped += text[at];
    }
  }
  return escaped;
}

// PostgreSQL's "char", which spells a byte above 127 as in \377.
bool is_escaped_byte(std::string_view text, const ColumnType& type) {
  return type.takes_octal_escape && text.size() == 4 &&
         (text.starts_with("\\2") || text.starts_with("\\3")) &&
         text.find_first_not_of("01234567", 1) == std::string_view::npos;
}

Value fit_bytes(const Value& value, const ColumnType& type, Arena& arena) {
  if (value.kind() != Kind::Bytes && value.kind() != Kind::Text)
    reject_value("the value is not bytes or text");
  const size_t length = value.view().size();
  if (type.max_length != 0 && length > type.max_length) reject_length(length, "bytes");
  if (type.padded && length < type.max_length) reject_value("a value of {} bytes would be padded", length);
  return Value::bytes(arena.copy(value.view()));
}

Value exact_number(const Value& value, const ColumnType& type, Arena& arena) {
  if (value.kind() == Kind::Decimal) return value;
  const auto number = to_exact_number(value, arena);
  if (!number) reject_value("the value is not a number");
  if (!is_finite(*number) && (!type.holds_non_finite || type.family == Family::Integer)) {
    reject_value("the value is NaN or infinite");
  }
  return number->kept_in(arena);
}

Value at_scale(const Value& number, int scale, Arena& arena, Counts& counts) {
  const int old_scale = scale_of(number);
  if (old_scale == scale) return number;
  const Value result = rescale(number, scale, arena);
  if (old_scale > scale && compare_numbers(result, number) != 0) ++counts[Count::RoundedValues];
  return result;
}

Value fit_integer(const Value& value, const ColumnType& type, Arena& arena, Counts& counts) {
  const Value whole = at_scale(exact_number(value, type, arena), 0, arena, counts);
  if (whole.kind() == Kind::BigDecimal) {
    uint64_t large = 0;
    const std::string_view digits = whole.view();
    const bool fits = std::from_chars(digits.data(), digits.data() + digits.size(), large).ec == std::errc();
    if (!fits || !type.is_unsigned || type.bits < 64) reject_overflow();
    return whole;
  }
  if (!is_in_range(whole.as_decimal().coefficient, type)) reject_overflow();
  return whole;
}

template <typename Real>
Real nearest_real(const Value& number) {
  const std::string text = to_text(number);
  Real real = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), real).ec != std::errc()) reject_overflow();
  return real;
}

// Any number that is so short reads back the same from a binary float.
template <typename Real>
bool is_short_for(const Value& number) {
  return number.kind() == Kind::Decimal &&
         whole_digits_of(number) + scale_of(number) <= std::numeric_limits<Real>::digits10;
}

void require_same_digits(const Value& number, std::string_view read_back, Arena& arena) {
  if (!same_value(number, parse_number(read_back, arena).value())) {
    reject_value("the column holds binary floats, which would lose digits of this number");
  }
}

Value fit_decimal(const Value& value, const ColumnType& type, Arena& arena, Counts& counts) {
  Value number = exact_number(value, type, arena);
  if (!is_finite(number)) return number;
  if (type.scale) number = at_scale(number, *type.scale, arena, counts);
  const int whole_digits = type.precision - type.scale.value_or(0);
  if (type.precision != 0 && whole_digits_of(number) > std::max(whole_digits, 0)) reject_overflow();
  if (type.stored_as_float && !is_short_for<double>(number) &&
      (number.kind() != Kind::Decimal || scale_of(number) != 0)) {
    // SQLite keeps and shows 15 digits.
    require_same_digits(number, fmt::format("{:.15g}", nearest_real<double>(number)), arena);
  }
  return number;
}

Value fit_float(const Value& value, const ColumnType& type, Arena& arena) {
  const bool single = type.bits == 32;
  if (value.kind() == Kind::Float && std::isfinite(value.as_real()) && (value.is_single() || !single)) {
    return Value::real(value.as_real(), single);
  }
  const Value number = exact_number(value, type, arena);
  const Value real = Value::real(single ? nearest_real<float>(number) : nearest_real<double>(number), single);
  if (!(single ? is_short_for<float>(number) : is_short_for<double>(number)))
    require_same_digits(number, to_text(real), arena);
  return real;
}

Value fit_boolean(const Value& value) {
  constexpr std::array kFalseThenTrue = {"0", "1", "f", "t", "false", "true", "n", "y", "no", "yes"};
  const std::string text = to_text(value);
  for (size_t i = 0; i < kFalseThenTrue.size(); ++i) {
    if (equal_ignoring_case(trim(text), kFalseThenTrue[i]))
      return Value::integer(static_cast<int64_t>(i % 2));
  }
  reject_value("the value is not true or false");
}

Value fit_uuid(const Value& value, Arena& arena) {
  std::string hex = value.kind() == Kind::Bytes ? to_hex(value.view()) : to_text(value);
  std::erase_if(hex, [](char letter) { return letter == '-' || letter == '{' || letter == '}'; });
  if (hex.size() != 32 || !from_hex(hex)) reject_value("the value is not a UUID");
  for (const size_t at : {20, 16, 12, 8}) hex.insert(at, 1, '-');
  return Value::text(arena.copy(to_lower(hex)));
}

DateTime time_in(const Value& value) {
  if (value.kind() == Kind::DateTime) return value.as_date_time();
  if (value.kind() == Kind::Text) {
    if (const auto time = parse_date_time(trim(value.view()))) return *time;
    if (const auto time = parse_date_time_in_region(trim(value.view()))) return *time;
  }
  reject_value("the value is not a valid date or time");
}

// A time that we made ourselves, such as a commit time, may be cut to the part that the column holds.
void keep_parts(DateTime& time, DateTime::Parts wanted) {
  using Parts = DateTime::Parts;
  if (time.parts == wanted) return;
  if (time.parts == Parts::TimeOnly) reject_value("the value has no date");
  const int64_t time_of_day = (time.seconds % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay;
  const bool ours = time.zone == DateTime::Zone::Implied;
  if (wanted == Parts::TimeOnly) {
    if (!ours) reject_value("the value's date would be lost; cut it off with @DATE");
    time.seconds = time_of_day;
  } else if (wanted == Parts::DateOnly) {
    if (!ours && (time_of_day != 0 || time.nanos != 0)) {
      reject_value("the value's time of day would be lost; use a timestamp column, or cut it off with @DATE");
    }
    time.seconds -= time_of_day;
    time.nanos = 0;
  }
  time.parts = wanted;
}

}  // namespace

Fitter::Fitter(const params::GroupSpec& group, std::string_view trail_zone)
    : backslashes_are_escaped_(group.bad_characters.action == BadCharacterPolicy::Action::Escape),
      escape_nul_(backslashes_are_escaped_ || group.nul_characters == params::GroupSpec::NulPolicy::Escape) {
  const std::string_view zone = group.source_time_zone.empty() ? trail_zone : group.source_time_zone;
  source_zone_ = zone.empty() ? TimeZone() : TimeZone::find(zone);
}

Value Fitter::convert(Value value, const TargetColumn& column, Arena& arena, Counts& counts) const try {
  if (value.kind() == Kind::Invalid) reject_value("its expression gave an invalid value");
  const ColumnType& type = column.type;
  switch (type.family) {
    case Family::Text:
    case Family::Other: return fit_text(value, type, arena, counts);
    case Family::Bytes: return fit_bytes(value, type, arena);
    case Family::Integer: return fit_integer(value, type, arena, counts);
    case Family::Decimal: return fit_decimal(value, type, arena, counts);
    case Family::Float: return fit_float(value, type, arena);
    case Family::Boolean: return fit_boolean(value);
    case Family::Date:
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz:
      if (value.kind() == Kind::Text && type.holds_far_times && parse_far_time(value.view(), type.family))
        return value.kept_in(arena);
      return fit_time(value, type, counts);
    case Family::Uuid: return fit_uuid(value, arena);
    case Family::Any: break;
  }
  return value.kept_in(arena);
} catch (const RowError& error) {
  throw error.within(fmt::format("column {} ({})", column.name, column.declared_type));
}

Value Fitter::fit_text(const Value& value, const ColumnType& type, Arena& arena, Counts& counts) const {
  std::string made;
  std::string_view text = value.has_view() ? value.view() : (made = to_text(value));
  if (value.kind() == Kind::Bytes && !is_valid_utf8(text)) {
    throw RowError(RowError::Cause::BadCharacter,
                   "binary data is not text; use a binary column or @BINTOHEX");
  }
  if (type.padded) text = trim_trailing_spaces(text);
  if (!type.holds_nul) {
    const bool has_nul = text.find('\0') != std::string_view::npos;
    if (escape_nul_ && (has_nul || text.find("\\x") != std::string_view::npos)) {
      const size_t length = text.size();
      text = made = escape_nul(text, !backslashes_are_escaped_);
      if (text.size() != length) ++counts[Count::ReplacedCharacters];
    } else if (has_nul) {
      throw RowError(RowError::Cause::BadCharacter,
                     "the text holds a NUL, which this database cannot store; `nul_characters: escape` "
                     "writes it as \\x00");
    }
  }
  if (type.max_length != 0 && text.size() > type.max_length && !is_escaped_byte(text, type)) {
    if (type.length_in_bytes) reject_length(text.size(), "bytes");
    if (const size_t length = count_characters(text); length > type.max_length)
      reject_length(length, "characters");
  }
  return Value::text(arena.copy(text));
}

Value Fitter::fit_time(const Value& value, const ColumnType& type, Counts& counts) const {
  using Zone = DateTime::Zone;
  DateTime time = time_in(value);
  const bool ours = time.zone == Zone::Implied;
  keep_parts(time, type.family == Family::Date   ? DateTime::Parts::DateOnly
                   : type.family == Family::Time ? DateTime::Parts::TimeOnly
                                                 : DateTime::Parts::Both);

  if (type.family == Family::TimestampTz && time.zone == Zone::None) {
    if (!source_zone_)
      fail(ExitCode::Config, "the trail's time zone is not a known one; set source_time_zone");
    const auto placed = source_zone_->place(time);
    if (!placed)
      reject_value(
          "the clocks of the source's zone skipped this time or showed it twice; see source_time_zone");
    time = *placed;
  } else if (type.keeps_offset) {
    if (ours && time.offset_minutes != 0) time.zone = Zone::Stated;
  } else if (type.family != Family::TimestampTz) {
    if (!ours && time.offset_minutes != 0)
      reject_value("the value's zone would be lost; use a column with one");
    time.zone = Zone::None;
    time.offset_minutes = 0;
  }

  if (time.fraction_digits > type.fraction_digits) {
    const uint32_t dropped = time.nanos % nanos_per_digit(type.fraction_digits);
    if (dropped != 0) ++counts[Count::RoundedValues];
    time.nanos -= dropped;
    time.fraction_digits = type.fraction_digits;
  }
  return Value::date_time(time);
}

}  // namespace trailkeep::mapping
