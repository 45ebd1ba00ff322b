#include "sqlite/types.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "cells.h"
#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

namespace trailkeep::target::sqlite {
namespace {

constexpr ColumnType kTimestamp{
    .family = Family::Timestamp, .fraction_digits = 9, .keeps_offset = true, .stored_as_text = true};
constexpr ColumnType kInstant{
    .family = Family::TimestampTz, .fraction_digits = 9, .keeps_offset = true, .stored_as_text = true};
constexpr ColumnType kDate{.family = Family::Date, .stored_as_text = true};
constexpr ColumnType kTime{.family = Family::Time, .fraction_digits = 9, .stored_as_text = true};
constexpr ColumnType kInteger{.family = Family::Integer, .bits = 64};
constexpr ColumnType kFloat{.family = Family::Float, .bits = 64, .holds_negative_zero = false};

// No text of these types looks like a number, so their numeric affinity does no harm.
const std::map<std::string_view, ColumnType>& named_types() {
  static const std::map<std::string_view, ColumnType> kTypes = {
      {"bool", {.family = Family::Boolean}},
      {"boolean", {.family = Family::Boolean}},
      {"date", kTimestamp},
      {"date text", kDate},
      {"datetime", kTimestamp},
      {"decimal text", {.family = Family::Decimal}},
      {"time", kTime},
      {"timestamp", kTimestamp},
      {"timestamp with time zone", kInstant},
      {"timestamp without time zone", kTimestamp},
      {"timestamptz", kInstant},
      {"uuid", {.family = Family::Uuid}},
  };
  return kTypes;
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [text](std::string_view part) { return contains(text, part); });
}

std::optional<double> as_double(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  return error == std::errc() ? number : HUGE_VAL;
}

// A column of an unknown type has numeric affinity: it turns text that looks like a number into that number.
void reject_if_affinity_alters(std::string_view text) {
  std::string_view bare = trim(text);
  if (bare.starts_with('+')) bare.remove_prefix(1);
  const std::optional<double> number = as_double(bare);
  if (!number || bare.find_first_of("nN") != std::string_view::npos) return;
  int64_t whole = 0;
  std::from_chars(text.data(), text.data() + text.size(), whole);
  if (text == std::to_string(whole) ||
      (!contains(text, "e") && *number != 0 && text == fmt::format("{:.15g}", *number)))
    return;
  reject_value("SQLite would turn a text into a number that reads differently: declare its column as TEXT");
}

Value read_text(std::string_view text, const ColumnType& type, Arena& arena) {
  if (type.family == Family::Bytes || type.family == Family::Boolean) return Value::text(text);
  // Any column can hold any text. It counts as its family's kind only if it would be written the same again.
  const Value value = read_cell(type, text, arena);
  return value.kind() == Value::Kind::Text || to_text(value) == text ? value : Value::text(text);
}

}  // namespace

ColumnType column_type(std::string_view declared, Typing typing) {
  const DeclaredType type(declared);
  const std::string& name = type.name;
  if (const auto found = named_types().find(name); found != named_types().end()) {
    return contains(to_lower(declared), "with time zone") ? kInstant : found->second;
  }
  const auto length = static_cast<uint64_t>(std::max(type.first.value_or(0), 0));
  // SQLite's own rules for affinity, in their order.
  if (contains(name, "int")) return contains_any(name, {"point", "interval"}) ? ColumnType{} : kInteger;
  if (contains_any(name, {"char", "clob", "text"})) return {.family = Family::Text, .max_length = length};
  if (name.empty() || (typing == Typing::Strict && name == "any")) return {.family = Family::Any};
  if (contains_any(name, {"blob", "binary", "bytea"}) || name == "raw")
    return {.family = Family::Bytes, .max_length = length};
  if (contains_any(name, {"real", "floa", "doub"})) return kFloat;
  if (name != "numeric" && name != "decimal" && name != "number" && name != "dec") return {};
  return {.family = Family::Decimal,
          .precision = type.first.value_or(0),
          .scale = type.first ? std::optional(type.second.value_or(0)) : std::nullopt,
          .holds_non_finite = false,
          .stored_as_float = true};
}

ColumnType storage_type(const ColumnType& wanted) {
  switch (wanted.family) {
    case Family::Integer:
      return wanted.is_unsigned && (wanted.bits == 0 || wanted.bits >= 64)
                 ? ColumnType{.family = Family::Decimal}
                 : kInteger;
    case Family::Float: return kFloat;
    case Family::Date: return kDate;
    case Family::Time: return kTime;
    case Family::Timestamp: return kTimestamp;
    case Family::TimestampTz: return kInstant;
    case Family::Other: return {.family = Family::Text};
    default: return {.family = wanted.family};
  }
}

std::string declaration(const ColumnType& type) {
  switch (type.family) {
    case Family::Bytes: return "BLOB";
    case Family::Integer: return "INTEGER";
    case Family::Decimal: return "DECIMAL TEXT";
    case Family::Float: return "REAL";
    case Family::Boolean: return "BOOLEAN";
    case Family::Date: return "DATE TEXT";
    case Family::Time: return "TIME";
    case Family::Timestamp: return "TIMESTAMP";
    case Family::TimestampTz: return "TIMESTAMPTZ";
    case Family::Uuid: return "UUID";
    case Family::Any: return "";
    default: return "TEXT";
  }
}

Value Storer::stored(const ColumnType* type, const Value& value) {
  const Family family = type == nullptr ? Family::Any : type->family;
  text_.clear();
  switch (value.kind()) {
    case Value::Kind::Text:
      if (family == Family::Other) reject_if_affinity_alters(value.view());
      return value;
    case Value::Kind::Bytes: return value;
    // SQLite would store NULL for NaN.
    case Value::Kind::Float: return std::isnan(value.as_real()) ? Value::text("NaN") : value;
    case Value::Kind::Decimal:
      if (value.as_decimal().scale == 0) return value;
      [[fallthrough]];
    case Value::Kind::BigDecimal:
      if (type != nullptr && type->stored_as_float) return as_number(value);
      append_text(text_, value);
      break;
    case Value::Kind::DateTime: {
      DateTime time = value.as_date_time();
      // Without its offset, an instant would be ambiguous.
      if (family == Family::TimestampTz && time.zone == DateTime::Zone::Implied)
        time.zone = DateTime::Zone::Stated;
      append_date_time(text_, time);
      break;
    }
    default: return Value::null();
  }
  return Value::text(arena_.copy(text_));
}

int Storer::bind(sqlite3_stmt* statement, int index, const ColumnType* type, const Value& value) {
  const Value plain = stored(type, value);
  switch (plain.kind()) {
    case Value::Kind::Text:
      return sqlite3_bind_text64(statement, index, plain.view().data(), plain.view().size(), SQLITE_STATIC,
                                 SQLITE_UTF8);
    case Value::Kind::Bytes:
      return sqlite3_bind_blob64(statement, index, plain.view().data(), plain.view().size(), SQLITE_STATIC);
    case Value::Kind::Float: return sqlite3_bind_double(statement, index, plain.as_real());
    case Value::Kind::Decimal: return sqlite3_bind_int64(statement, index, plain.as_decimal().coefficient);
    default: return sqlite3_bind_null(statement, index);
  }
}

// SQLite's own reading of digits does not always find the nearest double.
Value Storer::as_number(const Value& exact) {
  if (exact.kind() == Value::Kind::Decimal &&
      whole_digits_of(exact) + scale_of(exact) <= std::numeric_limits<double>::digits10) {
    // Both are exact as doubles, so their quotient is the nearest.
    const auto [coefficient, scale] = exact.as_decimal();
    const int64_t unit = kPowersOfTen[static_cast<size_t>(scale)];
    return coefficient % unit == 0
               ? Value::integer(coefficient / unit)
               : Value::real(static_cast<double>(coefficient) / static_cast<double>(unit));
  }
  append_text(text_, exact);
  const char* end = text_.data() + text_.size();
  int64_t whole = 0;
  const auto [point, error] = std::from_chars(text_.c_str(), end, whole);
  if (error == std::errc() && std::string_view(point, end).find_first_not_of(".0") == std::string_view::npos)
    return Value::integer(whole);
  const double number = as_double(text_).value_or(HUGE_VAL);
  if (!std::isfinite(number) || !same_value(to_exact_number(Value::real(number), arena_).value(), exact)) {
    reject_value("a number has more digits than SQLite's NUMERIC keeps: declare its column as DECIMAL TEXT");
  }
  return Value::real(number);
}

Value read_column(sqlite3_stmt* statement, int index, const ColumnType& type, Arena& arena) {
  const auto bytes_at = [&](const void* data) {
    return std::string_view(static_cast<const char*>(data), sqlite3_column_bytes(statement, index));
  };
  switch (sqlite3_column_type(statement, index)) {
    case SQLITE_INTEGER:
      if (type.family == Family::Other) break;
      return Value::integer(sqlite3_column_int64(statement, index));
    case SQLITE_FLOAT: {
      const Value real = Value::real(sqlite3_column_double(statement, index));
      return type.stored_as_float && std::isfinite(real.as_real()) ? to_exact_number(real, arena).value()
                                                                   : real;
    }
    case SQLITE_BLOB: return Value::bytes(bytes_at(sqlite3_column_blob(statement, index)));
    case SQLITE_NULL: return Value::null();
    default: break;
  }
  return read_text(bytes_at(sqlite3_column_text(statement, index)), type, arena);
}

}  // namespace trailkeep::target::sqlite
