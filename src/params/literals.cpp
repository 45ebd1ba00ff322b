#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <optional>

#include "expression_syntax.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

// Takes `prefix` and exactly `digits` digits, if they come next.
std::optional<unsigned> take_escape(std::string_view& text, std::string_view prefix, size_t digits,
                                    int base) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const char* first = text.data() + prefix.size();
  unsigned code = 0;
  if (std::from_chars(first, first + digits, code, base).ptr != first + digits) return std::nullopt;
  text.remove_prefix(prefix.size() + digits);
  return code;
}

}  // namespace

std::string unescape(std::string_view literal, const Location& place) {
  namespace conv = boost::locale::conv;
  std::string out;
  while (!literal.empty()) {
    std::u16string units;
    while (const auto unit = take_escape(literal, "\\u", 4, 16)) units += static_cast<char16_t>(*unit);
    try {
      out += conv::utf_to_utf<char>(units, conv::stop);
    } catch (const conv::conversion_error&) {
      refuse(place, "a \\u escape in this text is half of a surrogate pair");
    }
    if (!units.empty()) continue;

    auto byte = take_escape(literal, "\\x", 2, 16);
    if (!byte) byte = take_escape(literal, "\\", 3, 8);
    if (byte && *byte > 0xFF) refuse(place, "an octal escape in this text is above \\377");
    out += byte ? static_cast<char>(*byte) : literal[0];
    if (!byte) literal.remove_prefix(1);
  }
  if (out.find('\0') != std::string::npos) refuse(place, "text cannot hold the character zero; see @LOWVAL");
  if (!is_valid_utf8(out))
    refuse(place, "the escapes in this text are not UTF-8: write \\uHHHH, or use @HEXTOBIN");
  return out;
}

std::string to_literal(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool special = byte == '\\' || static_cast<unsigned char>(byte) < ' ' || byte == '\x7F';
    escaped += special ? fmt::format("\\x{:02X}", static_cast<int>(byte)) : std::string(1, byte);
  }
  return in_quotes(escaped, '\'');
}

}  // namespace trailkeep::params
