#include "source_text.h"

#include <fmt/format.h>

#include "trailkeep/trail/table_def.h"

namespace trailkeep::capture {
namespace {

// The bytes must not pass for a character of UTF-8, in which 0xFF never occurs.
std::string as_bad_character(std::string_view character) {
  const bool could_begin_one = (character[0] & 0x40) != 0;
  return (could_begin_one ? "\xFF" : "") + std::string(character);
}

}  // namespace

SourceText::SourceText(Connection& catalog)
    : catalog_(catalog),
      encoding_(pg_char_to_encoding(catalog.encoding().c_str())),
      converts_(catalog.encoding() != "UTF8" && catalog.has_encoding()) {}

int32_t SourceText::trail_charset() const {
  return catalog_.has_encoding() ? trail::TableDef().database_charset : trail::kUnknownCharset;
}

std::string_view SourceText::convert_characters(std::string_view text, Arena& arena) {
  converted_.clear();
  while (!text.empty()) {
    const std::string_view character = text.substr(0, static_cast<size_t>(PQmblen(text.data(), encoding_)));
    converted_ += is_ascii(character) ? character : equivalent_of(character);
    text.remove_prefix(character.size());
  }
  return arena.copy(converted_);
}

const std::string& SourceText::equivalent_of(std::string_view character) {
  std::string key(character);
  if (const auto known = equivalents_.find(key); known != equivalents_.end()) return known->second;
  const auto rows = catalog_.attempt(
      fmt::format("SELECT convert_from(decode('{}', 'hex'), getdatabaseencoding())", to_hex(character)),
      {"22"});
  return equivalents_[std::move(key)] = rows ? rows->at(0).at(0) : as_bad_character(character);
}

}  // namespace trailkeep::capture
