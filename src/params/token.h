#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "trailkeep/base/quotes.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/expr.h"

namespace trailkeep::params {

// Paths, logins and table names are not single tokens: a parser joins those that have no blank between them.
struct Token {
  enum class Kind : uint8_t { Word, SingleQuoted, DoubleQuoted, Symbol, LineEnd, End };

  Kind kind = Kind::End;
  std::string text;  // without its quotes
  Location location;
  bool glued = false;   // nothing stands between it and the token before
  bool secret = false;  // it may be part of a password
  uint8_t macro_depth = 0;

  bool is_word() const { return kind == Kind::Word; }
  bool is_quoted() const { return kind == Kind::SingleQuoted || kind == Kind::DoubleQuoted; }
  // This keyword, in any case, or this symbol.
  bool is(std::string_view spelling) const;
};

// Web pages put it where a blank was.
inline constexpr std::string_view kNoBreakSpace = "\u00A0";

// Appends a token, making one word of the pieces of a name such as SERIAL# or V$X.
void append_token(std::vector<Token>& tokens, Token token);

bool is_digits(std::string_view text);
// It needs no quotes as a column's name.
bool is_plain_name(std::string_view text);

}  // namespace trailkeep::params
