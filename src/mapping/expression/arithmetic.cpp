#include "expression/arithmetic.h"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "trailkeep/value/number.h"

namespace trailkeep::mapping::expression {
namespace {

using BigInteger =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

bool shift_left(int64_t& number, int digits) {
  for (; digits > 0 && number != 0; --digits) {
    if (__builtin_mul_overflow(number, 10, &number)) return false;
  }
  return true;
}

// Nothing if 64 bits are too few.
std::optional<Decimal> calculate_small(char operation, Decimal a, Decimal b) {
  Decimal result{0, std::max(a.scale, b.scale)};
  if (operation == '*') {
    result.scale = a.scale + b.scale;
    if (__builtin_mul_overflow(a.coefficient, b.coefficient, &result.coefficient)) return std::nullopt;
    return result;
  }
  int64_t x = a.coefficient;
  int64_t y = b.coefficient;
  if (!shift_left(x, result.scale - a.scale) || !shift_left(y, result.scale - b.scale) || x == INT64_MIN) {
    return std::nullopt;
  }
  if (operation == '+' && __builtin_add_overflow(x, y, &result.coefficient)) return std::nullopt;
  if (operation == '-' && __builtin_sub_overflow(x, y, &result.coefficient)) return std::nullopt;
  if (operation == '\\') result.coefficient = x % y;
  if (operation == '/') {
    for (result.scale = 0; x % y != 0; ++result.scale) {
      if (!shift_left(x, 1)) return std::nullopt;
    }
    result.coefficient = x / y;
  }
  return result;
}

BigInteger power_of_ten(int exponent) { return pow(BigInteger(10), static_cast<unsigned>(exponent)); }

// The number times 10^scale, which must be whole.
BigInteger scaled_up(const Value& number, int scale) {
  std::string digits = to_text(number);
  const bool negative = digits.starts_with('-');
  std::erase(digits, '.');
  digits.erase(0, digits.find_first_not_of("-0"));  // Boost reads a leading zero as octal
  if (digits.empty()) return 0;
  const BigInteger magnitude = BigInteger(digits) * power_of_ten(scale - scale_of(number));
  return negative ? -magnitude : magnitude;
}

Value scaled_down(const BigInteger& coefficient, int scale, Arena& arena) {
  return parse_number(coefficient.str() + "e-" + std::to_string(scale), arena).value_or(Value::invalid());
}

Value divide(const BigInteger& x, const BigInteger& y, Arena& arena) {
  if (x == 0) return Value::integer(0);
  const BigInteger dividend = abs(x);
  const BigInteger divisor = abs(y);
  // The quotient has `whole_digits` before the point; below 0.1 that counts the zeros after it, negatively.
  int whole_digits = static_cast<int>(dividend.str().size()) - static_cast<int>(divisor.str().size());
  if (dividend * power_of_ten(std::max(-whole_digits, 0)) >=
      divisor * power_of_ten(std::max(whole_digits, 0))) {
    ++whole_digits;
  }
  int scale = std::max(kQuotientDigits - whole_digits, 0);
  BigInteger quotient = (2 * dividend * power_of_ten(scale) + divisor) / (2 * divisor);
  for (; scale > 0 && quotient % 10 == 0; --scale) quotient /= 10;
  return scaled_down((x < 0) != (y < 0) ? -quotient : quotient, scale, arena);
}

bool is_too_long(const Value& number) {
  return scale_of(number) > kMaxExponent || whole_digits_of(number) > kMaxExponent;
}

}  // namespace

Value calculate(char operation, const Value& a, const Value& b, Arena& arena) {
  const bool divides = operation == '/' || operation == '\\';
  if (is_too_long(a) || is_too_long(b) || (divides && std::is_eq(compare_numbers(b, Value::integer(0))))) {
    return Value::invalid();
  }
  if (a.kind() == Value::Kind::Decimal && b.kind() == Value::Kind::Decimal) {
    const auto result = calculate_small(operation, a.as_decimal(), b.as_decimal());
    if (result && result->scale <= kMaxExponent) return Value::decimal(*result);
  }
  if (operation == '*') {
    return scaled_down(scaled_up(a, scale_of(a)) * scaled_up(b, scale_of(b)), scale_of(a) + scale_of(b),
                       arena);
  }
  const int scale = std::max(scale_of(a), scale_of(b));
  const BigInteger x = scaled_up(a, scale);
  const BigInteger y = scaled_up(b, scale);
  if (operation == '/') return divide(x, y, arena);
  return scaled_down(operation == '+' ? x + y : operation == '-' ? x - y : x % y, scale, arena);
}

}  // namespace trailkeep::mapping::expression
