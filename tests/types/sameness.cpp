// When two texts show one value.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "catalog.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

using Text = std::optional<std::string>;

std::string without(std::string text, std::string_view letters) {
  std::erase_if(text, [&](char letter) { return letters.find(letter) != letters.npos; });
  return text;
}

// Its significant digits, and the power of ten of the last.
Text usual_number(std::string_view padded) {
  std::string text = to_lower(trim(padded));
  if (text == "nan") return text;
  const std::string sign = text.starts_with('-') ? "-" : "";
  text.erase(0, sign.size());
  if (text == "inf" || text == "infinity") return sign + "inf";
  const size_t mark = std::min(text.find('e'), text.size());
  std::string digits = without(text.substr(0, mark), ".");
  if (digits.empty() || digits.find_first_not_of("0123456789") != text.npos || mark - digits.size() > 1 ||
      text.find_first_not_of("+-0123456789", mark + 1) != text.npos)
    return std::nullopt;
  long power = mark + 1 < text.size() ? std::stol(text.substr(mark + 1)) : 0;
  if (const size_t point = text.find('.'); point != text.npos) power -= static_cast<long>(mark - point - 1);
  digits.erase(0, digits.find_first_not_of('0'));
  for (; digits.ends_with('0'); ++power) digits.pop_back();
  return digits.empty() ? "0" : fmt::format("{}{}e{}", sign, digits, power);
}

// In UTC, with no zeros at the end of its fraction.
Text usual_time(std::string text) {
  if (text.ends_with("infinity")) return text;
  const std::string era = text.ends_with(" BC") ? " BC" : "";
  text.resize(text.size() - era.size());
  std::tm day{};
  int used = 0;
  const bool has_date =
      std::sscanf(text.c_str(), "%d-%d-%d%n", &day.tm_year, &day.tm_mon, &day.tm_mday, &used) == 3;
  text = has_date && used == std::ssize(text) ? "00:00:00" : text.substr(has_date ? used + 1 : 0);
  const bool negative = text.starts_with('-');
  if (std::sscanf(text.c_str(), "%d:%d:%d%n", &day.tm_hour, &day.tm_min, &day.tm_sec, &used) != 3)
    return std::nullopt;
  text.erase(0, used);
  std::string fraction = text.substr(0, text.find_first_not_of(".0123456789"));
  text = without(text.substr(fraction.size()), " ");
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  int hours = 0;
  int minutes = 0;
  if (!text.empty() && std::sscanf(text.c_str() + 1, "%d:%d", &hours, &minutes) < 1) return std::nullopt;
  if (const int east = (hours * 60 + minutes) * (text.starts_with('-') ? -1 : 1); east != 0) {
    day.tm_min -= east;
    day.tm_year -= 1900;
    --day.tm_mon;
    timegm(&day);
    day.tm_year += 1900;
    ++day.tm_mon;
  }
  return fmt::format("{} {}-{}-{} {} {}:{}:{}{}{}", has_date, day.tm_year, day.tm_mon, day.tm_mday, negative,
                     day.tm_hour, day.tm_min, day.tm_sec, fraction, era);
}

// Each number and time in an array, a range or JSON in its usual form.
std::string usual_parts(const std::string& text) {
  std::string usual;
  for (size_t at = 0; at <= text.size();) {
    const size_t end = std::min(text.find_first_of("{}[](),", at), text.size());
    const std::string part = text.substr(at, end - at);
    const std::string bare = without(std::string(trim(part)), "\"");
    usual +=
        usual_number(bare).value_or(usual_time(bare).value_or(std::string(trim(part)))) + text.substr(end, 1);
    at = end + 1;
  }
  return usual;
}

bool are_bits(const std::string& text) { return !text.empty() && text.find_first_not_of("01") == text.npos; }

Text number_in(Sort sort, const std::string& value) {
  switch (sort) {
    case Sort::Boolean: return usual_number(value == "t" ? "1" : "0");
    case Sort::Bits:
      return are_bits(value) ? usual_number(std::to_string(std::stoull(value, nullptr, 2))) : Text();
    case Sort::Money: return usual_number(without(value, "$,"));
    case Sort::Bytes:
    case Sort::Time:
    case Sort::Uuid: return std::nullopt;
    default: return usual_number(value);
  }
}

bool both_are(const Text& a, const Text& b) { return a && a == b; }

bool is_same_text(Sort source, const std::string& value, const std::string& read) {
  switch (source) {
    case Sort::Bytes: return read == from_hex(value);
    case Sort::Padded: return trim_trailing_spaces(read) == trim_trailing_spaces(value);
    case Sort::Boolean:
    case Sort::Number:
    case Sort::Single:
    case Sort::Double: return both_are(number_in(source, value), usual_number(read));
    case Sort::Time: return both_are(usual_time(value), usual_time(read));
    default: return read == value;
  }
}

// A float is the same if it is that very float, or prints the same digits.
bool is_same_float(Sort source, const std::string& value, Sort target, const std::string& read) {
  const double held =
      target == Sort::Single ? std::strtof(read.c_str(), nullptr) : std::strtod(read.c_str(), nullptr);
  if (source == Sort::Single && held == std::strtof(value.c_str(), nullptr)) return true;
  if (std::trunc(held) == held &&
      both_are(number_in(source, value), usual_number(fmt::format("{:.0f}", held))))
    return true;
  return both_are(number_in(source, value),
                  usual_number(target == Sort::Single ? fmt::format("{}", static_cast<float>(held))
                                                      : fmt::format("{}", held)));
}

}  // namespace

bool is_same(Sort source, const std::string& value, Sort target, const std::string& read) {
  switch (target) {
    case Sort::Text:
    case Sort::Padded: return is_same_text(source, value, read);
    case Sort::Bytes: return is_same_text(source, value, from_hex(read).value());
    case Sort::Single:
    case Sort::Double: return is_same_float(source, value, target, read);
    case Sort::Bits:
      if (source == Sort::Text && are_bits(value)) source = Sort::Bits;
      break;
    case Sort::Boolean:
      if (value == "yes") return read == "1";
      break;
    case Sort::Time: return both_are(usual_time(value), usual_time(read));
    case Sort::Uuid: return without(read, "-") == to_lower(without(value, "{-}"));
    case Sort::Parsed:
      if (source == Sort::Bytes || source == Sort::Boolean) return is_same_text(source, value, read);
      // A network's address is its host's, if all of the bits count.
      return usual_parts(read) == usual_parts(value) || read == value + "/32" || read == value + "/128";
    case Sort::Number:
    case Sort::Money: break;
  }
  return both_are(number_in(source, value), usual_number(read));
}

}  // namespace trailkeep::test
