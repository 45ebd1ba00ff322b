#pragma once

#include <compare>
#include <optional>
#include <string_view>

#include "trailkeep/value/value.h"

// How functions and operators read values of any kind. All but the first two need present values.
namespace trailkeep::mapping::expression {

// 1 or 0 for a number or the text of one; INVALID for any other present value; otherwise the value itself.
Value truth_of(const Value& value, Arena& arena);
bool is_true(const Value& value, Arena& arena);
inline Value boolean(bool truth) { return Value::integer(truth ? 1 : 0); }

// Its bytes or its text. A source's time has a colon before the hour, as GoldenGate shows it.
std::string_view bytes_of(const Value& value, Arena& arena);
std::optional<Value> finite_number_of(const Value& value, Arena& arena);
std::optional<int64_t> integer_of(const Value& value, Arena& arena);
std::optional<DateTime> date_time_of(const Value& value);

// As bytes, without the trailing blanks of text.
std::strong_ordering compare_as_text(const Value& a, const Value& b, Arena& arena);

}  // namespace trailkeep::mapping::expression
