#include "cells.h"

#include <charconv>

#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

namespace trailkeep::target {
namespace {

template <typename Number>
std::optional<Number> leading_number(std::string_view text) {
  Number number{};
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

}  // namespace

Value read_cell(const ColumnType& type, std::string_view text, Arena& arena) {
  switch (type.family) {
    case Family::Bytes: return Value::bytes(text);
    case Family::Integer:
    case Family::Decimal: return parse_number(text, arena).value_or(Value::text(text));
    case Family::Boolean: return Value::integer(text == "t" ? 1 : 0);
    case Family::Float:
      if (type.bits == 32) {
        if (const auto number = leading_number<float>(text)) return Value::single(*number);
      } else if (const auto number = leading_number<double>(text)) {
        return Value::real(*number);
      }
      break;
    case Family::Date:
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz:
      if (const auto time = parse_date_time(text)) return Value::date_time(*time);
      break;
    default: break;
  }
  return Value::text(text);
}

DeclaredType::DeclaredType(std::string_view text) {
  const size_t open = text.find('(');
  name = to_lower(trim(text.substr(0, open)));
  if (open == std::string_view::npos) return;
  first = leading_number<int>(trim(text.substr(open + 1)));
  const size_t comma = text.find(',', open);
  if (comma != std::string_view::npos) second = leading_number<int>(trim(text.substr(comma + 1)));
}

}  // namespace trailkeep::target
