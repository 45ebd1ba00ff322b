#include "expression/arithmetic.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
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

// Long division, 18 digits at a time. 128 bits hold the quotient's 38.
Value divide_small(int64_t x, int64_t y, Arena& arena) {
  using Wide = unsigned __int128;
  const auto divisor = static_cast<uint64_t>(std::abs(y));
  Wide quotient = static_cast<uint64_t>(std::abs(x)) / divisor;
  uint64_t remainder = static_cast<uint64_t>(std::abs(x)) % divisor;
  int scale = 0;
  for (int digits = 0; remainder != 0;) {
    // Until it has a first digit, the quotient fits 64 bits.
    if (digits == 0) digits = whole_digits_of(Value::integer(static_cast<int64_t>(quotient)));
    const int step = std::min(kQuotientDigits - digits, kSmallDigits);
    if (step == 0) break;
    const auto factor = static_cast<uint64_t>(kPowersOfTen[static_cast<size_t>(step)]);
    const Wide dividend = Wide{remainder} * factor;
    const Wide more = dividend / divisor;
    quotient = quotient * factor + more;
    remainder = static_cast<uint64_t>(dividend - more * divisor);
    scale += step;
    if (digits > 0) digits += step;
  }
  if (remainder >= divisor - remainder) ++quotient;
  for (; scale > 0 && quotient % 10 == 0; --scale) quotient /= 10;
  const bool negative = (x < 0) != (y < 0);
  if (quotient <= INT64_MAX)
    return Value::decimal({static_cast<int64_t>(quotient) * (negative ? -1 : 1), scale});

  // In two halves, since dividing 128 bits is slow.
  constexpr uint64_t kHalf = 10'000'000'000'000'000'000U;
  const auto high = static_cast<uint64_t>(quotient / kHalf);
  std::array<char, 64> text{};
  const char* end = fmt::format_to(text.data(), FMT_COMPILE("{}{}{:019}e-{}"), negative ? "-" : "", high,
                                   static_cast<uint64_t>(quotient - Wide{high} * kHalf), scale);
  return parse_number({text.data(), end}, arena).value();
}

// Nothing if 64 bits are too few.
std::optional<Value> calculate_small(char operation, Decimal a, Decimal b, Arena& arena) {
  Decimal result{0, operation == '*' ? a.scale + b.scale : std::max(a.scale, b.scale)};
  if (result.scale > kMaxExponent) return std::nullopt;
  if (operation == '*') {
    if (__builtin_mul_overflow(a.coefficient, b.coefficient, &result.coefficient)) return std::nullopt;
    return Value::decimal(result);
  }
  int64_t x = a.coefficient;
  int64_t y = b.coefficient;
  if (!shift_left(x, result.scale - a.scale) || !shift_left(y, result.scale - b.scale) || x == INT64_MIN ||
      y == INT64_MIN) {
    return std::nullopt;
  }
  if (operation == '+' && __builtin_add_overflow(x, y, &result.coefficient)) return std::nullopt;
  if (operation == '-' && __builtin_sub_overflow(x, y, &result.coefficient)) return std::nullopt;
  if (operation == '\\') result.coefficient = x % y;
  return operation == '/' ? divide_small(x, y, arena) : Value::decimal(result);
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
  if (divides && std::is_eq(compare_numbers(b, Value::integer(0)))) return Value::invalid();
  if (a.kind() == Value::Kind::Decimal && b.kind() == Value::Kind::Decimal) {
    if (const auto result = calculate_small(operation, a.as_decimal(), b.as_decimal(), arena)) return *result;
  }
  if (is_too_long(a) || is_too_long(b)) return Value::invalid();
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
