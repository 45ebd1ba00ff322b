#include "expression/conversions.h"

#include "trailkeep/base/text.h"
#include "trailkeep/value/far_time.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping::expression {

Value truth_of(const Value& value, Arena& arena) {
  if (value.kind() == Value::Kind::Decimal) return boolean(value.as_decimal().coefficient != 0);
  if (!value.is_present()) return value;
  const auto number = finite_number_of(value, arena);
  return number ? boolean(std::is_neq(compare_numbers(*number, Value::integer(0)))) : Value::invalid();
}

bool is_true(const Value& value, Arena& arena) {
  const Value truth = truth_of(value, arena);
  return truth.is_present() && truth.as_decimal().coefficient != 0;
}

std::string_view bytes_of(const Value& value, Arena& arena) {
  if (value.has_view()) return value.view();
  thread_local std::string text;
  text.clear();
  if (value.kind() == Value::Kind::DateTime && value.as_date_time().zone != DateTime::Zone::Implied) {
    append_date_time(text, value.as_date_time(), ':');
  } else {
    append_text(text, value);
  }
  return arena.copy(text);
}

std::optional<Value> finite_number_of(const Value& value, Arena& arena) {
  if (value.kind() == Value::Kind::Decimal) return value;
  const auto number = to_exact_number(value, arena);
  return number && is_finite(*number) ? number : std::nullopt;
}

std::optional<int64_t> integer_of(const Value& value, Arena& arena) {
  if (value.kind() == Value::Kind::Decimal && value.as_decimal().scale == 0)
    return value.as_decimal().coefficient;
  const auto number = finite_number_of(value, arena);
  if (!number) return std::nullopt;
  const Value whole = rescale(*number, 0, arena);
  if (whole.kind() != Value::Kind::Decimal || std::is_neq(compare_numbers(whole, *number)))
    return std::nullopt;
  return whole.as_decimal().coefficient;
}

std::optional<DateTime> date_time_of(const Value& value) {
  if (value.kind() == Value::Kind::DateTime) return value.as_date_time();
  if (value.kind() != Value::Kind::Text) return std::nullopt;
  if (const auto time = parse_date_time(value.view())) return time;
  const std::string_view text = trim(value.view());
  if (const auto time = parse_date_time(text)) return time;
  const auto fine = parse_fine_time(text);
  return fine ? fine->time : parse_date_time_in_region(text);
}

std::strong_ordering compare_as_text(const Value& a, const Value& b, Arena& arena) {
  const auto unpadded = [&](const Value& value) {
    return value.kind() == Value::Kind::Bytes ? value.view() : trim_trailing_spaces(bytes_of(value, arena));
  };
  return unpadded(a) <=> unpadded(b);
}

}  // namespace trailkeep::mapping::expression
