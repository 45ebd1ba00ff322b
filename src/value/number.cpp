#include "trailkeep/value/number.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

#include "trailkeep/base/text.h"

namespace trailkeep {
namespace {

// A number of any length: digits / 10^scale. The slow form that every rare case goes through.
struct Digits {
  bool negative = false;
  std::string digits;
  int scale = 0;

  void drop_leading_zeros() { digits.erase(0, digits.find_first_not_of('0')); }
};

Value to_value(Digits number, Arena& arena) {
  if (number.scale < 0) number.digits.append(static_cast<size_t>(-std::exchange(number.scale, 0)), '0');
  number.drop_leading_zeros();
  if (number.digits.empty()) return Value::decimal({0, number.scale});

  std::string text = (number.negative ? "-" : "") + number.digits;
  int64_t coefficient = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), coefficient).ec == std::errc()) {
    return Value::decimal({coefficient, number.scale});
  }
  const auto scale = static_cast<size_t>(number.scale);
  if (number.digits.size() <= scale)
    text.insert(number.negative ? 1 : 0, scale + 1 - number.digits.size(), '0');
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return Value::big_decimal(arena.copy(text));
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = {
      text.begin(), std::ranges::find_if(text, [](char letter) { return letter < '0' || letter > '9'; })};
  text.remove_prefix(digits.size());
  return digits;
}

bool take_minus(std::string_view& text) {
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  return minus;
}

std::optional<Digits> read_digits(std::string_view text) {
  Digits number;
  number.negative = take_minus(text);
  number.digits = take_digits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    const std::string_view fraction = take_digits(text);
    number.digits += fraction;
    number.scale = static_cast<int>(fraction.size());
  }
  if (number.digits.empty()) return std::nullopt;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool minus = take_minus(text);
    const std::string_view digits = take_digits(text);
    int exponent = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), exponent);
    if (read.ec != std::errc() || exponent > kMaxExponent) return std::nullopt;
    number.scale += minus ? exponent : -exponent;
  }
  number.drop_leading_zeros();
  return text.empty() ? std::optional(std::move(number)) : std::nullopt;
}

Digits digits_of(const Value& exact) {
  return (exact.has_view() ? read_digits(exact.view()) : read_digits(to_text(exact))).value();
}

// The usual case: a short number with no exponent.
std::optional<Decimal> read_short(std::string_view text) {
  const bool negative = take_minus(text);
  if (text.empty() || text.size() > kSmallDigits || text == ".") return std::nullopt;
  Decimal number;
  bool in_fraction = false;
  for (const char letter : text) {
    if (letter >= '0' && letter <= '9') {
      number.coefficient = number.coefficient * 10 + (letter - '0');
      number.scale += in_fraction ? 1 : 0;
    } else if (letter != '.' || std::exchange(in_fraction, true)) {
      return std::nullopt;
    }
  }
  if (negative) number.coefficient = -number.coefficient;
  return number;
}

void round_off(Digits& number, int scale) {
  const auto dropped = static_cast<size_t>(number.scale - scale);
  number.digits.insert(0, dropped + 1, '0');
  const size_t kept = number.digits.size() - dropped;
  const bool up = number.digits[kept] >= '5';
  number.digits.resize(kept);
  number.scale = scale;
  if (!up) return;
  const size_t raised = number.digits.find_last_not_of('9');
  ++number.digits[raised];
  std::fill(number.digits.begin() + static_cast<ptrdiff_t>(raised) + 1, number.digits.end(), '0');
}

}  // namespace

std::optional<Value> parse_number(std::string_view text, Arena& arena) {
  if (const auto number = read_short(text)) return Value::decimal(*number);
  if (auto number = read_digits(text)) return to_value(std::move(*number), arena);
  if (equal_ignoring_case(text, "NaN")) return Value::big_decimal("NaN");
  const bool negative = take_minus(text);
  if (!equal_ignoring_case(text, "Inf") && !equal_ignoring_case(text, "Infinity")) return std::nullopt;
  return Value::big_decimal(negative ? "-Infinity" : "Infinity");
}

std::optional<Value> to_exact_number(const Value& value, Arena& arena) {
  switch (value.kind()) {
    case Value::Kind::Decimal:
    case Value::Kind::BigDecimal: return value;
    case Value::Kind::Float: return parse_number(to_text(value), arena);
    case Value::Kind::Text:
      if (const auto number = read_short(value.view())) return Value::decimal(*number);
      return parse_number(trim(value.view()), arena);
    default: return std::nullopt;
  }
}

bool same_spelling(const Value& a, const Value& b) {
  if (!same_value(a, b)) return false;
  if (a.kind() == Value::Kind::Float)
    return a.as_real() != 0 || std::signbit(a.as_real()) == std::signbit(b.as_real());
  return !a.is_number() || !is_finite(a) || scale_of(a) == scale_of(b);
}

bool is_finite(const Value& exact) {
  return exact.kind() == Value::Kind::Decimal || exact.view().back() <= '9';
}

void append_shortest_number(std::string& out, const Value& exact) {
  append_text(out, exact);
  if (scale_of(exact) == 0) return;
  while (out.back() == '0') out.pop_back();
  if (out.back() == '.') out.pop_back();
}

int scale_of(const Value& exact) {
  if (exact.kind() == Value::Kind::Decimal) return exact.as_decimal().scale;
  const size_t point = exact.view().find('.');
  return point == std::string_view::npos ? 0 : static_cast<int>(exact.view().size() - point - 1);
}

int whole_digits_of(const Value& exact) {
  if (exact.kind() == Value::Kind::BigDecimal) {
    const std::string_view whole = exact.view().substr(0, exact.view().find('.'));
    return static_cast<int>(whole.size() - std::min(whole.find_first_not_of("-0"), whole.size()));
  }
  const auto [coefficient, scale] = exact.as_decimal();
  const int64_t magnitude = coefficient == INT64_MIN ? INT64_MAX : std::abs(coefficient);
  // The bits give the digits to within one: 1233 / 4096 is the logarithm of 2.
  const auto least = static_cast<int>(std::bit_width(static_cast<uint64_t>(magnitude)) * 1233 >> 12);
  return std::max(least + (magnitude >= kPowersOfTen[static_cast<size_t>(least)] ? 1 : 0) - scale, 0);
}

Value rescale(const Value& exact, int scale, Arena& arena) {
  const int added = scale - scale_of(exact);
  if (added == 0) return exact;
  int64_t widened = 0;
  if (exact.kind() == Value::Kind::Decimal && added > 0 && added <= kSmallDigits &&
      !__builtin_mul_overflow(exact.as_decimal().coefficient, kPowersOfTen[static_cast<size_t>(added)],
                              &widened)) {
    return Value::decimal({widened, scale});
  }
  if (exact.kind() == Value::Kind::Decimal && added < 0 && -added <= kSmallDigits && scale >= 0) {
    const int64_t unit = kPowersOfTen[static_cast<size_t>(-added)];
    const int64_t coefficient = exact.as_decimal().coefficient;
    return Value::decimal({coefficient / unit + coefficient % unit / (unit / 2), scale});
  }
  Digits number = digits_of(exact);
  if (added < 0) {
    round_off(number, scale);
  } else {
    number.digits.append(static_cast<size_t>(added), '0');
    number.scale = scale;
  }
  return to_value(std::move(number), arena);
}

Value truncate_to(const Value& exact, int scale, Arena& arena) {
  const int dropped = scale_of(exact) - scale;
  if (dropped <= 0) return rescale(exact, scale, arena);
  if (exact.kind() == Value::Kind::Decimal && dropped <= kSmallDigits && scale >= 0)
    return Value::decimal(
        {exact.as_decimal().coefficient / kPowersOfTen[static_cast<size_t>(dropped)], scale});
  Digits number = digits_of(exact);
  number.digits.resize(number.digits.size() - std::min(number.digits.size(), static_cast<size_t>(dropped)));
  number.scale = scale;
  return to_value(std::move(number), arena);
}

std::strong_ordering compare_numbers(const Value& a, const Value& b) {
  if (a.kind() == Value::Kind::Decimal && b.kind() == Value::Kind::Decimal) {
    const Decimal x = a.as_decimal();
    const Decimal y = b.as_decimal();
    const int scale = std::max(x.scale, y.scale);
    const auto widen = [scale](Decimal number) {
      return static_cast<__int128>(number.coefficient) *
             kPowersOfTen[static_cast<size_t>(scale - number.scale)];
    };
    if (std::abs(x.scale - y.scale) <= kSmallDigits) return widen(x) <=> widen(y);
  }
  Digits x = digits_of(a);
  Digits y = digits_of(b);
  if (x.negative != y.negative) return y.negative <=> x.negative;
  const int scale = std::max(x.scale, y.scale);
  for (Digits* number : {&x, &y}) {
    number->digits.append(static_cast<size_t>(scale - number->scale), '0');
    number->drop_leading_zeros();
  }
  if (x.negative) std::swap(x, y);
  return x.digits.size() != y.digits.size() ? x.digits.size() <=> y.digits.size() : x.digits <=> y.digits;
}

}  // namespace trailkeep
