#include "trailkeep/value/meaning.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

namespace trailkeep {
namespace {

std::optional<Value> parse_money(std::string_view text, Arena& arena) {
  char* const digits = arena.allocate(text.size());
  const char* end =
      std::ranges::copy_if(text, digits, [](char letter) { return letter != '$' && letter != ','; }).out;
  return parse_number({digits, end}, arena);
}

std::optional<Value> parse_bits(std::string_view text, Arena& arena) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 2);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number <= INT64_MAX ? Value::integer(static_cast<int64_t>(number))
                             : parse_number(std::to_string(number), arena);
}

}  // namespace

std::optional<Value> number_meant(const Value& value, Meaning meaning, Arena& arena) {
  if (value.kind() == Value::Kind::Text) {
    if (meaning == Meaning::Money) return parse_money(value.view(), arena);
    if (meaning == Meaning::Bits || meaning == Meaning::VaryingBits) return parse_bits(value.view(), arena);
  }
  return to_exact_number(value, arena);
}

std::optional<bool> boolean_meant(const Value& value) {
  if (value.kind() == Value::Kind::Bytes) return std::nullopt;
  constexpr std::array kFalseThenTrue = {"0", "1", "f", "t", "false", "true", "n", "y", "no", "yes"};
  const std::string text = to_text(value);
  for (size_t i = 0; i < kFalseThenTrue.size(); ++i) {
    if (equal_ignoring_case(trim(text), kFalseThenTrue[i])) return i % 2 == 1;
  }
  return std::nullopt;
}

std::optional<Value> uuid_meant(const Value& value, Arena& arena) {
  constexpr size_t kLength = 36;
  if (value.kind() != Value::Kind::Text && value.kind() != Value::Kind::Bytes) return std::nullopt;
  const std::string hex = value.kind() == Value::Kind::Bytes ? to_hex(value.view()) : "";
  char* const uuid = arena.allocate(kLength);
  size_t length = 0;
  for (const char letter : value.kind() == Value::Kind::Bytes ? hex : trim_trailing_spaces(value.view())) {
    if (letter == '-' || letter == '{' || letter == '}') continue;
    const char digit = letter >= 'A' && letter <= 'F' ? static_cast<char>(letter - 'A' + 'a') : letter;
    if (length == kLength || !((digit >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f')))
      return std::nullopt;
    if (length == 8 || length == 13 || length == 18 || length == 23) uuid[length++] = '-';
    uuid[length++] = digit;
  }
  return length == kLength ? std::optional(Value::text({uuid, kLength})) : std::nullopt;
}

}  // namespace trailkeep
