// Types that the database parses from text. It rounds, cuts and guesses without a word, so that is ruled out
// here.

#include <algorithm>
#include <charconv>
#include <set>

#include "fit_parts.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

namespace trailkeep::mapping {
namespace {

using Syntax = ColumnType::Syntax;
using Field = ColumnType::Field;

constexpr std::string_view kDigits = "0123456789";

// Here it is the database that drops digits, and it can only round.
void let_database_round(const Fitter::Work& work, std::string_view of_what) {
  if (work.excess == Fitting::Excess::Truncate) {
    reject_value("the value has more digits {} than the column holds, and this type can only be rounded",
                 of_what);
  }
  give_up_digits(work, of_what);
}

void check_fractions(std::string_view text, const ColumnType& type, const Fitter::Work& work) {
  for (size_t point = text.find('.'); point != text.npos; point = text.find('.', point + 1)) {
    const size_t end = std::min(text.find_first_not_of(kDigits, point + 1), text.size());
    if (text.find_first_not_of('0', point + 1 + type.fraction_digits) < end)
      return let_database_round(work, "of a second");
  }
}

// The least field that is not zero, if the text is as the server prints it: `1 year 2 mons -3 days
// +04:05:06`.
Field least_field_in(std::string_view text) {
  Field least = Field::Year;
  for (size_t at = 0; at < text.size();) {
    const std::string_view word = text.substr(at, text.find(' ', at) - at);
    at += word.size() + 1;
    if (word.starts_with("mon")) {
      least = std::min(least, Field::Month);
    } else if (word.starts_with("day")) {
      least = std::min(least, Field::Day);
    } else if (std::ranges::count(word, ':') == 2) {
      const size_t last = word.find_last_not_of("+-0:.");
      if (last == word.npos) continue;
      least = std::min(least, last > word.rfind(':')  ? Field::Second
                              : last > word.find(':') ? Field::Minute
                                                      : Field::Hour);
    } else if (!word.starts_with("year") && word.find_first_not_of("+-0123456789") != word.npos) {
      return Field::Second;
    }
  }
  return least;
}

void check_interval(const Value& value, const ColumnType& type, const Fitter::Work& work) {
  const std::string text = to_text(value);
  const auto number = number_meant(value, work.meaning, work.arena);
  if (value.kind() == Value::Kind::Bytes || (number && (value.is_number() || is_finite(*number))))
    reject_value("the value is not an interval: it has no unit");
  // The server skips punctuation that it has no use for.
  const auto belongs = [](char letter) { return is_word_byte(letter) || contains(" +-:.,@", {&letter, 1}); };
  if (text.starts_with(':') || !std::ranges::all_of(text, belongs))
    reject_value("the value is not an interval");
  check_fractions(text, type, work);
  if (least_field_in(text) < type.least_field)
    reject_value("the interval may have a field that the column drops; use a plain interval");
}

// MySQL reads only such numbers exactly: 64-bit integers, and those that one exact division or product gives.
bool is_exact_in_mysql(std::string_view number) {
  constexpr int kExactPowerOfTen = 22;
  const auto is_whole = [&](auto whole) {
    const auto [end, error] = std::from_chars(number.begin(), number.end(), whole);
    return error == std::errc() && end == number.end();
  };
  if (is_whole(int64_t{}) || is_whole(uint64_t{})) return true;
  const size_t mark = std::min(number.find_first_of("eE"), number.size());
  int exponent = 0;
  if (mark + 1 < number.size())
    std::from_chars(number.begin() + mark + (number[mark + 1] == '+' ? 2 : 1), number.end(), exponent);
  const std::string_view digits = number.substr(0, mark);
  const size_t point = digits.find('.');
  const int64_t power = int64_t{exponent} - static_cast<int64_t>(point == digits.npos ? 0 : mark - point - 1);
  const size_t first = std::min(digits.find_first_not_of("-0."), mark);
  const size_t count = mark - first - (point != digits.npos && point > first ? 1 : 0);
  return count <= std::numeric_limits<double>::digits10 && std::abs(power) <= kExactPowerOfTen;
}

// Past the quote that ends the string which starts at `at`.
size_t end_of_string(std::string_view text, size_t at) {
  for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  return std::min(at + 1, text.size());
}

// Text that is not JSON is left for the database to refuse.
void check_json(std::string_view text, Syntax syntax) {
  std::vector<std::set<std::string_view>> objects;
  std::string_view string;
  for (size_t at = 0; at < text.size();) {
    const char letter = text[at];
    size_t end = at + 1;
    if (letter == '"') {
      end = end_of_string(text, at);
      string = text.substr(at, end - at);
    } else if (letter == '{') {
      objects.emplace_back();
    } else if (letter == '}' && !objects.empty()) {
      objects.pop_back();
    } else if (letter == ':' && !objects.empty() && !objects.back().insert(string).second) {
      reject_value("the JSON names a member twice, and the column would keep only one; use a column of text");
    } else if (syntax == Syntax::BinaryJson && (letter == '-' || contains(kDigits, {&letter, 1}))) {
      end = std::min(text.find_first_not_of("0123456789+-.eE", at), text.size());
      if (!is_exact_in_mysql(text.substr(at, end - at)))
        reject_value("the JSON has a number that the column's doubles may not keep; use a column of text");
    }
    at = end;
  }
}

Value fit_money(const Value& value, Fitter::Work work) {
  const ColumnType cents{
      .family = ColumnType::Family::Decimal, .precision = 19, .scale = 2, .holds_non_finite = false};
  if (value.kind() == Value::Kind::Text && contains(value.view(), "$")) work.meaning = Meaning::Money;
  return fit_decimal(value, cents, work);
}

// The server also reads b101 and x1F.
void check_bits(const Value& value) {
  const std::string text = to_text(value);
  if (text.find_first_not_of("01") != text.npos || (value.kind() != Value::Kind::Text && text.size() != 1))
    reject_value("the value is not a string of bits");
}

// The server makes an address of far less: 10 is the network 10.0.0.0/8, and 2026-03-27 a MAC address.
void check_address(const Value& value, Syntax syntax) {
  const std::string text = to_text(value);
  const auto digits = std::ranges::count_if(text, is_word_byte);
  const bool is_whole = syntax == Syntax::Network
                            ? text.find_first_of(":/") != text.npos || std::ranges::count(text, '.') == 3
                            : digits == 12 || digits == 16 || std::ranges::count(text, ':') == 5;
  if (value.kind() != Value::Kind::Text || !is_whole) reject_value("the value is not a whole address");
}

}  // namespace

Value fit_syntax(const Value& value, const ColumnType& type, const Fitter::Work& work) {
  switch (type.syntax) {
    case Syntax::Money: return fit_money(value, work);
    // The server takes -1 for the greatest, and may drop the upper bits.
    case Syntax::ObjectId:
      return fit_integer(value,
                         {.family = ColumnType::Family::Integer,
                          .bits = std::max<uint8_t>(type.bits, 32),
                          .is_unsigned = true},
                         work);
    case Syntax::Bits: check_bits(value); break;
    case Syntax::Network:
    case Syntax::MacAddress: check_address(value, type.syntax); break;
    case Syntax::Interval: check_interval(value, type, work); break;
    case Syntax::ZonedTime: {
      const std::string text = to_text(value);
      if (text.find(':') > 2) reject_value("the value is not a time of day");
      check_fractions(text, type, work);
      break;
    }
    case Syntax::Jsonb:
    case Syntax::BinaryJson: check_json(to_text(value), type.syntax); break;
    case Syntax::Array:
    case Syntax::Range:
    case Syntax::Record:
    case Syntax::Unknown: break;
  }
  return value;
}

static bool stands_for_null(std::string_view unquoted, Syntax syntax) {
  return unquoted.empty() || (syntax == Syntax::Array && equal_ignoring_case(unquoted, "NULL"));
}

static std::string_view delimiters_of(Syntax syntax) {
  if (syntax == Syntax::Array) return "{},";
  return syntax == Syntax::Range ? "{},[]()" : "(),";
}

void for_each_part(std::string_view text, Syntax syntax,
                   const std::function<void(size_t place, std::string_view part)>& visit) {
  const std::string_view delimiters = delimiters_of(syntax);
  // An array may start with its bounds, as in [0:1]=.
  if (syntax == Syntax::Array) text.remove_prefix(std::min(text.find('{'), text.size()));
  std::string part;
  size_t place = 0;
  bool in_quotes = false;
  bool was_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '\\' || (in_quotes && text.substr(at, 2) == R"("")");
    if (is_escape && at + 1 < text.size()) {
      part += text[++at];
    } else if (text[at] == '"') {
      if (!was_quoted) part.clear();
      in_quotes = !in_quotes;
      was_quoted = true;
    } else if (in_quotes || !contains(delimiters, text.substr(at, 1))) {
      if (in_quotes || !was_quoted) part += text[at];
    } else {
      const std::string_view whole = was_quoted ? part : trim(part);
      if (was_quoted || !stands_for_null(whole, syntax)) visit(place, whole);
      place += text[at] == ',' ? 1 : 0;
      part.clear();
      was_quoted = false;
    }
  }
}

}  // namespace trailkeep::mapping
