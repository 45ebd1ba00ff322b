#include "trailkeep/base/text.h"

#include <unicode/locid.h>
#include <unicode/stringoptions.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <numeric>
#include <vector>

#include "trailkeep/base/error.h"

namespace trailkeep {
namespace {

icu::UnicodeString to_unicode(std::string_view utf8) {
  return icu::UnicodeString::fromUTF8({utf8.data(), static_cast<int32_t>(utf8.size())});
}

std::string to_utf8(const icu::UnicodeString& text) {
  std::string utf8;
  return text.toUTF8String(utf8);
}

// Moves `at` past one character, and returns it; negative for bytes that are not UTF-8.
UChar32 next_character(std::string_view bytes, size_t& at) {
  UChar32 character = 0;
  U8_NEXT(reinterpret_cast<const uint8_t*>(bytes.data()), at, bytes.size(), character);
  return character;
}

char lower_ascii(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter;
}

}  // namespace

std::string to_lower(std::string_view utf8) {
  return to_utf8(to_unicode(utf8).toLower(icu::Locale::getRoot()));
}

std::string to_upper(std::string_view utf8) {
  return to_utf8(to_unicode(utf8).toUpper(icu::Locale::getRoot()));
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  if (!is_ascii(a) || !is_ascii(b)) return to_unicode(a).caseCompare(to_unicode(b), U_FOLD_CASE_DEFAULT) == 0;
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower_ascii(x) == lower_ascii(y); });
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view trim_trailing_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool is_valid_utf8(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size();) {
    if (next_character(bytes, at) < 0) return false;
  }
  return true;
}

size_t count_characters(std::string_view utf8) {
  return static_cast<size_t>(
      std::count_if(utf8.begin(), utf8.end(), [](char byte) { return !U8_IS_TRAIL(byte); }));
}

std::string printable(std::string_view bytes) {
  std::string safe;
  for (size_t at = 0; at < bytes.size();) {
    const size_t start = at;
    const UChar32 character = next_character(bytes, at);
    const std::string_view piece = bytes.substr(start, at - start);
    const bool reorders_text =
        (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
    if (character >= 0x20 && (character < 0x7F || character >= 0xA0) && !reorders_text) {
      safe += piece;
      continue;
    }
    for (const unsigned char byte : piece) safe += fmt::format("\\x{:02X}", byte);
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,=";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  boost::algorithm::hex(bytes.begin(), bytes.end(), std::back_inserter(hex));
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  std::string bytes;
  try {
    boost::algorithm::unhex(hex.begin(), hex.end(), std::back_inserter(bytes));
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
  return bytes;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (lower_ascii(letter) == lower_ascii(b[j]) ? 0 : 1);
      diagonal = costs[j + 1];
      costs[j + 1] = std::min({replaced, diagonal + 1, costs[j] + 1});
    }
  }
  return costs.back();
}

std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr size_t kLongestCompared = 100;
  word = word.substr(0, kLongestCompared);
  const auto nearest = std::min_element(candidates.begin(), candidates.end(), [&](auto a, auto b) {
    return edit_distance(word, a) < edit_distance(word, b);
  });
  return nearest == candidates.end() ? std::string_view() : *nearest;
}

std::string decode_text_file(std::string_view bytes, std::string_view path, const char* charset) {
  UErrorCode status = U_ZERO_ERROR;
  int32_t mark_length = 0;
  if (const char* marked = ucnv_detectUnicodeSignature(bytes.data(), static_cast<int32_t>(bytes.size()),
                                                       &mark_length, &status)) {
    charset = marked;
    bytes.remove_prefix(static_cast<size_t>(mark_length));
  }
  const icu::LocalUConverterPointer converter(ucnv_open(charset, &status));
  if (U_FAILURE(status)) fail(errors::kFileEncoding, "{}: unknown character set {}", path, charset);
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);

  std::u16string text(bytes.size() * 2 + 1, u'\0');
  char16_t* end = text.data();
  const char* next = bytes.empty() ? "" : bytes.data();
  ucnv_toUnicode(converter.getAlias(), &end, end + text.size(), &next, next + bytes.size(), nullptr, true,
                 &status);
  if (U_FAILURE(status)) {
    fail(errors::kFileEncoding, "{}:{}: this is not {} text; save the file as UTF-8", path,
         std::count(text.data(), end, u'\n') + 1, charset);
  }
  return to_utf8({false, text.data(), static_cast<int32_t>(end - text.data())});
}

}  // namespace trailkeep
