#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace trailkeep {

// Case is folded for all of Unicode, whatever the host's locale.
std::string to_lower(std::string_view utf8);
std::string to_upper(std::string_view utf8);
bool equal_ignoring_case(std::string_view a, std::string_view b);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Without blanks, tabs and line ends at either end.
std::string_view trim(std::string_view text);
std::string_view trim_trailing_spaces(std::string_view text);

inline bool is_ascii(std::string_view bytes) {
  uint64_t seen = 0;
  if (bytes.size() < sizeof seen) {
    for (const char byte : bytes) seen |= static_cast<uint8_t>(byte);
  } else {
    // The last word may overlap the one before it.
    const char* last = bytes.data() + bytes.size() - sizeof seen;
    std::memcpy(&seen, last, sizeof seen);
    for (const char* at = bytes.data(); at < last; at += sizeof seen) {
      uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      seen |= word;
    }
  }
  return (seen & 0x8080808080808080) == 0;
}

// Letters, digits, _ and all that is not ASCII.
inline bool is_word_byte(char byte) {
  return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
         byte == '_' || (byte & 0x80) != 0;
}

bool is_valid_utf8(std::string_view bytes);
size_t count_characters(std::string_view utf8);

// Safe for a terminal or a log line: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view bytes);

// One word for a shell, quoted if need be.
std::string shell_word(std::string_view text);

// Upper-case digits.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

// How many bytes must be added, dropped or changed, apart from ASCII case.
size_t edit_distance(std::string_view a, std::string_view b);
// The candidate that `word` most likely misspells.
std::string_view nearest_word(std::string_view word, std::span<const std::string_view> candidates);

// The bytes of a text file as UTF-8. A byte order mark overrules `charset`. Throws a Config error that
// names `path` and the line if they are not text in that character set.
std::string decode_text_file(std::string_view bytes, std::string_view path, const char* charset = "UTF-8");

}  // namespace trailkeep
