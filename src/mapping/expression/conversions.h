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

// As numbers if either is one, as times if either is one, else as bytes without trailing blanks. Unordered
// if the other cannot be read that way.
std::partial_ordering compare(const Value& a, const Value& b, Arena& arena);
std::strong_ordering compare_as_text(const Value& a, const Value& b, Arena& arena);

// Both have a date, or neither has.
inline bool are_alike(const DateTime& a, const DateTime& b) {
  return (a.parts == DateTime::Parts::TimeOnly) == (b.parts == DateTime::Parts::TimeOnly);
}
// Seconds on a scale that the two share: UTC if both have a zone, else the wall clock.
int64_t seconds_beside(const DateTime& time, const DateTime& other);

}  // namespace trailkeep::mapping::expression
