#include "postgres/types.h"

#include <algorithm>

#include "cells.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::postgres {
namespace {

// Lengths and numeric's modifier are offset by the size of a length word.
constexpr int kModifierOffset = 4;
constexpr int kMaxPrecision = 1000;
constexpr int kMaxFractionDigits = 6;

ColumnType numeric_type(int modifier) {
  if (modifier < kModifierOffset) return {.family = Family::Decimal};
  modifier -= kModifierOffset;
  // The scale is a signed number of 11 bits.
  return {
      .family = Family::Decimal, .precision = modifier >> 16, .scale = ((modifier & 0x7ff) ^ 0x400) - 0x400};
}

ColumnType time_type(Family family, int digits) {
  return {.family = family,
          .fraction_digits =
              static_cast<uint8_t>(digits < 0 ? kMaxFractionDigits : std::min(digits, kMaxFractionDigits)),
          .holds_far_times = true};
}

ColumnType parsed_type(ColumnType::Syntax syntax, int digits = 0) {
  return {.holds_nul = false,
          .fraction_digits = time_type(Family::Time, digits).fraction_digits,
          .syntax = syntax};
}

// The modifier's upper half has a bit for each field that the type keeps, and its lower half the digits.
ColumnType interval_type(int modifier) {
  using Field = ColumnType::Field;
  constexpr std::pair<int, Field> kFieldBits[] = {{2, Field::Year},    {1, Field::Month},
                                                  {3, Field::Day},     {10, Field::Hour},
                                                  {11, Field::Minute}, {12, Field::Second}};
  ColumnType type = parsed_type(ColumnType::Syntax::Interval, modifier & 0xFFFF);
  for (const auto& [bit, field] : kFieldBits) {
    if ((modifier >> (16 + bit) & 1) != 0) type.least_field = field;
  }
  return type;
}

ColumnType integer_storage(const ColumnType& wanted) {
  const int bits = (wanted.bits == 0 ? 64 : wanted.bits) + (wanted.is_unsigned ? 1 : 0);
  if (bits > 64) return {.family = Family::Decimal, .precision = 20, .scale = 0};
  return column_type(bits <= 16 ? TypeId::Int2 : bits <= 32 ? TypeId::Int4 : TypeId::Int8);
}

ColumnType decimal_storage(const ColumnType& wanted) {
  if (wanted.precision == 0 || !wanted.scale) return column_type(TypeId::Numeric);
  // Before release 15 a scale had to lie between 0 and the precision.
  const int scale = std::max(*wanted.scale, 0);
  const int precision = std::max(wanted.precision - *wanted.scale, 0) + scale;
  if (precision > kMaxPrecision) return column_type(TypeId::Numeric);
  return {.family = Family::Decimal, .precision = precision, .scale = scale};
}

}  // namespace

ColumnType column_type(TypeId id, int modifier) {
  switch (id) {
    case TypeId::Bool: return {.family = Family::Boolean};
    case TypeId::Bytea: return {.family = Family::Bytes};
    case TypeId::Int2: return {.family = Family::Integer, .bits = 16};
    case TypeId::Int4: return {.family = Family::Integer, .bits = 32};
    case TypeId::Int8: return {.family = Family::Integer, .bits = 64};
    case TypeId::Float4: return {.family = Family::Float, .bits = 32};
    case TypeId::Float8: return {.family = Family::Float, .bits = 64};
    case TypeId::Numeric: return numeric_type(modifier);
    // The server cuts these two short without a word.
    case TypeId::Char:
    case TypeId::Name:
      return {.family = Family::Text,
              .max_length = id == TypeId::Name ? kMaxNameBytes : 1,
              .length_in_bytes = true,
              .holds_nul = false,
              .takes_octal_escape = id == TypeId::Char};
    case TypeId::Text:
    case TypeId::Varchar:
    case TypeId::Bpchar:
      return {.family = Family::Text,
              .max_length = static_cast<uint64_t>(std::max(modifier - kModifierOffset, 0)),
              .padded = id == TypeId::Bpchar,
              .holds_nul = false};
    case TypeId::Date: return {.family = Family::Date, .holds_far_times = true};
    case TypeId::Time: return time_type(Family::Time, modifier);
    case TypeId::Timestamp: return time_type(Family::Timestamp, modifier);
    case TypeId::TimestampTz: return time_type(Family::TimestampTz, modifier);
    case TypeId::Uuid: return {.family = Family::Uuid};
    case TypeId::Oid:
    case TypeId::Xid:
    case TypeId::Cid: return parsed_type(ColumnType::Syntax::ObjectId);
    case TypeId::Xid8: return {.holds_nul = false, .bits = 64, .syntax = ColumnType::Syntax::ObjectId};
    case TypeId::Money: return parsed_type(ColumnType::Syntax::Money);
    case TypeId::Bit:
    case TypeId::Varbit: return parsed_type(ColumnType::Syntax::Bits);
    case TypeId::Cidr: return parsed_type(ColumnType::Syntax::Network);
    case TypeId::Macaddr:
    case TypeId::Macaddr8: return parsed_type(ColumnType::Syntax::MacAddress);
    case TypeId::Interval: return interval_type(modifier);
    case TypeId::TimeTz: return parsed_type(ColumnType::Syntax::ZonedTime, modifier);
    case TypeId::Jsonb: return parsed_type(ColumnType::Syntax::Jsonb);
    default: return {.family = Family::Other, .holds_nul = false};
  }
}

ColumnType storage_type(const ColumnType& wanted) {
  switch (wanted.family) {
    case Family::Integer: return integer_storage(wanted);
    case Family::Decimal: return decimal_storage(wanted);
    case Family::Float: return column_type(wanted.bits == 32 ? TypeId::Float4 : TypeId::Float8);
    case Family::Bytes:
    case Family::Boolean:
    case Family::Uuid: return {.family = wanted.family};
    case Family::Date: return column_type(TypeId::Date);
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz: return time_type(wanted.family, wanted.fraction_digits);
    default: return column_type(TypeId::Text);
  }
}

std::string declaration(const ColumnType& type) {
  switch (type.family) {
    case Family::Integer: return type.bits == 16 ? "smallint" : type.bits == 32 ? "integer" : "bigint";
    case Family::Decimal:
      return type.scale ? fmt::format("numeric({},{})", type.precision, *type.scale) : "numeric";
    case Family::Float: return type.bits == 32 ? "real" : "double precision";
    case Family::Bytes: return "bytea";
    case Family::Boolean: return "boolean";
    case Family::Date: return "date";
    case Family::Uuid: return "uuid";
    case Family::Time: return fmt::format("time({})", type.fraction_digits);
    case Family::Timestamp: return fmt::format("timestamp({})", type.fraction_digits);
    case Family::TimestampTz: return fmt::format("timestamptz({})", type.fraction_digits);
    default: return "text";
  }
}

void append_input(std::string& out, const Value& value) {
  if (value.kind() == Value::Kind::Bytes) {
    out.append("\\x").append(to_hex(value.view()));
  } else if (value.kind() == Value::Kind::DateTime) {
    DateTime time = value.as_date_time();
    if (time.zone == DateTime::Zone::Implied) time.zone = DateTime::Zone::Stated;
    append_date_time(out, time);
  } else {
    // The client would end the value there.
    if (value.has_view() && value.view().find('\0') != std::string_view::npos) reject_nul();
    append_text(out, value);
  }
}

void reject_nul() {
  throw RowError(RowError::Cause::BadCharacter, "PostgreSQL's text cannot hold a NUL", "22021");
}

}  // namespace trailkeep::target::postgres
