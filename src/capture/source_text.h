#pragma once

#include <unordered_map>

#include "connection.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/value.h"

namespace trailkeep::capture {

// Turns text in the database's encoding into the trail's.
//
// The server would convert it, but fails at a character that has no equivalent, and then the slot cannot be
// read past that row. So rows are read as they are stored, and the server is asked about each new character.
// One that it refuses stays bytes that are not UTF-8, which the group that applies them deals with.
class SourceText {
 public:
  // `catalog` must be free for queries whenever text is given.
  explicit SourceText(Connection& catalog);

  // For the tables' definitions. A SQL_ASCII database does not know what its bytes mean.
  int32_t trail_charset() const;
  // The result points into `text` or `arena`.
  std::string_view convert(std::string_view text, Arena& arena) {
    return !converts_ || is_ascii(text) ? text : convert_characters(text, arena);
  }

 private:
  std::string_view convert_characters(std::string_view text, Arena& arena);
  const std::string& equivalent_of(std::string_view character);

  Connection& catalog_;
  int encoding_;
  bool converts_;
  std::unordered_map<std::string, std::string> equivalents_;
  std::string converted_;
};

}  // namespace trailkeep::capture
