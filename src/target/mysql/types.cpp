#include "mysql/types.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cells.h"
#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

namespace trailkeep::target::mysql {
namespace {

constexpr int kMaxDecimalDigits = 65;
constexpr int kMaxDecimalScale = 30;
constexpr int kMaxTimeDigits = 6;

struct SizedName {
  std::string_view name;
  uint64_t size;
};

constexpr std::array<SizedName, 5> kIntegerBits = {
    {{"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}}};
// What precedes TEXT or BLOB, and its bytes. The longest is bounded only by the packet.
constexpr std::array<SizedName, 4> kLobBytes = {
    {{"tiny", 255}, {"", 65'535}, {"medium", 16'777'215}, {"long", 0}}};

std::optional<ColumnType> string_type(std::string_view name, uint64_t length, std::string_view charset) {
  if (name == "char" || name == "varchar")
    return {{.family = Family::Text, .max_length = length, .padded = name == "char"}};
  if (name == "binary" || name == "varbinary")
    return {{.family = Family::Bytes, .max_length = length, .padded = name == "binary"}};
  for (const auto& [prefix, bytes] : kLobBytes) {
    if (!name.starts_with(prefix)) continue;
    if (name.substr(prefix.size()) == "blob") return {{.family = Family::Bytes, .max_length = bytes}};
    if (name.substr(prefix.size()) != "text") continue;
    return {{.family = Family::Text,
             .max_length = bytes,
             .length_in_bytes = bytes > 0 && charset.starts_with("utf8")}};
  }
  return std::nullopt;
}

ColumnType integer_storage(const ColumnType& wanted) {
  const auto* type = std::find_if(kIntegerBits.begin(), kIntegerBits.end() - 1, [&](const SizedName& each) {
    return wanted.bits > 0 && each.size >= wanted.bits;
  });
  return {
      .family = Family::Integer, .bits = static_cast<uint8_t>(type->size), .is_unsigned = wanted.is_unsigned};
}

ColumnType decimal_storage(const ColumnType& wanted) {
  if (wanted.precision == 0 || !wanted.scale) return {.family = Family::Text};
  const int scale = std::max(*wanted.scale, 0);
  const int precision = std::max(wanted.precision - *wanted.scale, 0) + scale;
  if (precision > kMaxDecimalDigits || scale > kMaxDecimalScale) return {.family = Family::Text};
  return {.family = Family::Decimal, .precision = precision, .scale = scale, .holds_non_finite = false};
}

ColumnType temporal_type(Family family, uint8_t digits) {
  return {.family = family, .fraction_digits = digits, .holds_zero_dates = true};
}

std::string standing_for(std::string_view stored, std::string_view meant) {
  return fmt::format("{} COMMENT '{}{}'", stored, kTypeComment, meant);
}

// In UTF-8 no character holds these bytes, so this is safe for any bytes at all.
void append_quoted(std::string& out, std::string_view bytes) {
  out += '\'';
  for (const char byte : bytes) {
    if (byte == '\'' || byte == '\\' || byte == '\0') out += '\\';
    out += byte == '\0' ? '0' : byte;
  }
  out += '\'';
}

}  // namespace

ColumnType column_type(std::string_view declared, std::string_view charset) {
  const DeclaredType type(declared);
  const std::string name = type.name.substr(0, type.name.find(' '));
  const int first = type.first.value_or(0);
  const bool is_unsigned = contains(declared, " unsigned");
  const auto digits = static_cast<uint8_t>(first);
  if (const auto string = string_type(name, first, charset)) return *string;
  for (const auto& [integer, bits] : kIntegerBits) {
    if (name == integer)
      return {.family = Family::Integer, .bits = static_cast<uint8_t>(bits), .is_unsigned = is_unsigned};
  }
  if (name == "bit")
    return {.family = Family::Integer, .bits = digits, .is_unsigned = true, .is_bit_string = true};
  if (name == "decimal" || name == "float" || name == "double") {
    const bool exact = name == "decimal";
    return {.family = exact ? Family::Decimal : Family::Float,
            .bits = static_cast<uint8_t>(exact             ? 0
                                         : name == "float" ? 32
                                                           : 64),
            .is_unsigned = is_unsigned,
            .precision = first,
            .scale = type.second,
            .holds_non_finite = false};
  }
  if (name == "boolean") return {.family = Family::Boolean};
  if (name == "uuid") return {.family = Family::Uuid};
  if (name == "date") return temporal_type(Family::Date, 0);
  if (name == "time") return temporal_type(Family::Time, digits);
  if (name == "datetime") return temporal_type(Family::Timestamp, digits);
  if (name == "timestamp") return temporal_type(Family::TimestampTz, digits);
  // MariaDB's JSON is LONGTEXT.
  if (name == "json") return {.syntax = ColumnType::Syntax::BinaryJson};
  return {};
}

ColumnType storage_type(const ColumnType& wanted) {
  switch (wanted.family) {
    case Family::Text:
      return {.family = Family::Text,
              .max_length = wanted.max_length <= kMaxKeyCharacters ? wanted.max_length : 0};
    case Family::Integer: return integer_storage(wanted);
    case Family::Decimal: return decimal_storage(wanted);
    // The server shows only six digits of a FLOAT.
    case Family::Float: return column_type("double", "");
    case Family::Bytes:
    case Family::Boolean:
    case Family::Uuid: return {.family = wanted.family};
    case Family::Date: return temporal_type(Family::Date, 0);
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz:
      return temporal_type(wanted.family, std::min<uint8_t>(wanted.fraction_digits, kMaxTimeDigits));
    default: return {.family = Family::Text};
  }
}

std::string declaration(const ColumnType& type, TextStorage storage) {
  switch (type.family) {
    case Family::Bytes:
      return type.max_length == 0 ? "longblob" : fmt::format("varbinary({})", type.max_length);
    case Family::Integer: {
      const auto* found = std::find_if(kIntegerBits.begin(), kIntegerBits.end(),
                                       [&](const SizedName& each) { return each.size == type.bits; });
      return fmt::format("{}{}", found->name, type.is_unsigned ? " unsigned" : "");
    }
    case Family::Decimal: return fmt::format("decimal({},{})", type.precision, type.scale.value_or(0));
    case Family::Float: return "double";
    // BOOLEAN is TINYINT(1), which many tables use for small numbers.
    case Family::Boolean: return standing_for("boolean", "boolean");
    // MariaDB's UUID refuses some values.
    case Family::Uuid: return standing_for("char(36) CHARACTER SET ascii COLLATE ascii_bin", "uuid");
    case Family::Date: return "date";
    case Family::Time: return fmt::format("time({})", type.fraction_digits);
    case Family::Timestamp: return fmt::format("datetime({})", type.fraction_digits);
    // TIMESTAMP reaches only from 1970 to 2038.
    case Family::TimestampTz:
      return standing_for(fmt::format("datetime({})", type.fraction_digits),
                          fmt::format("timestamp({}) in UTC", type.fraction_digits));
    default: break;
  }
  if (type.max_length == 0) return "longtext";
  const std::string varchar = fmt::format("varchar({})", type.max_length);
  return storage == TextStorage::InRow ? varchar : standing_for("longtext", varchar);
}

void append_plain(std::string& out, const Value& value) {
  if (value.kind() != Value::Kind::DateTime) return append_text(out, value);
  DateTime time = value.as_date_time();
  time.seconds = time.utc_seconds();
  time.zone = DateTime::Zone::None;
  constexpr int64_t kFirstOfYear1 = -62'135'596'800;
  constexpr int64_t kFirstOfYear10000 = 253'402'300'800;
  if (time.seconds < kFirstOfYear1 || time.seconds >= kFirstOfYear10000)
    reject_value("in UTC, a time lies outside the years 1 to 9999");
  append_date_time(out, time);
}

double real_for(const ColumnType* type, const Value& value) {
  if (!std::isfinite(value.as_real())) reject_value("MySQL has no NaN or infinity");
  return type != nullptr && type->bits == 32 ? static_cast<float>(value.as_real()) : value.as_real();
}

// MariaDB's scale may be larger than MySQL's.
bool fits_a_decimal(const Value& value) {
  constexpr int kMostPlaces = 38;

  return is_finite(value) && scale_of(value) <= kMostPlaces &&
         whole_digits_of(value) + scale_of(value) <= kMaxDecimalDigits;
}

void append_literal(std::string& out, const ColumnType* type, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Bytes: return append_quoted(out += "_binary", value.view());
    case Value::Kind::Text: return append_quoted(out, value.view());
    case Value::Kind::Decimal: return append_text(out, value);
    case Value::Kind::BigDecimal:
      // The parser would cut a longer number short, and take NaN for a name.
      if (value.view().size() > kMaxDecimalDigits + 3 || value.view().back() > '9')
        return append_quoted(out, value.view());
      return append_text(out, value);
    case Value::Kind::Float: {
      const size_t start = out.size();
      append_text(out, Value::real(real_for(type, value)));
      if (out.find('e', start) == std::string::npos) out += "e0";
      return;
    }
    case Value::Kind::DateTime:
      append_plain(out += '\'', value);
      out += '\'';
      return;
    default: out += "NULL";
  }
}

}  // namespace trailkeep::target::mysql
