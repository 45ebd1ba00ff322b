#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string_view>

#include "trailkeep/value/value.h"

// Exact numbers: values of kind Decimal or BigDecimal. Results are Decimal whenever they fit.
namespace trailkeep {

// An exponent beyond this is not read as a number. PostgreSQL keeps as many fraction digits.
inline constexpr int kMaxExponent = 16383;

// Any number of so many digits fits a Decimal.
inline constexpr int kSmallDigits = 18;
inline constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kSmallDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Reads `[+-]digits[.digits][e[+-]digits]` (either run of digits may be empty), NaN, Inf or Infinity.
// The result does not point into `text`.
std::optional<Value> parse_number(std::string_view text, Arena& arena);

// A number, or text that holds one between blanks, as an exact number. A float gives its shortest digits.
std::optional<Value> to_exact_number(const Value& value, Arena& arena);

// As same_value, but 1.0 is not 1.00, and -0 is not 0.
bool same_spelling(const Value& a, const Value& b);

bool is_finite(const Value& exact);
// The rest need finite numbers.
int scale_of(const Value& exact);
// With no zero at the end of its fraction.
void append_shortest_number(std::string& out, const Value& exact);
// How many digits stand before the point; 0 for 0.5.
int whole_digits_of(const Value& exact);
// With exactly `scale` fraction digits, rounded half away from zero. A negative scale rounds to tens,
// hundreds and so on.
Value rescale(const Value& exact, int scale, Arena& arena);
// The same, cut toward zero.
Value truncate_to(const Value& exact, int scale, Arena& arena);
std::strong_ordering compare_numbers(const Value& a, const Value& b);

}  // namespace trailkeep
