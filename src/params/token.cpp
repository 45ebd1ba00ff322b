#include "token.h"

#include <algorithm>

#include "lexer.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {

std::string Location::text() const {
  return line == 0 ? file.text() : fmt::format("{}:{}:{}", file.text(), line, column);
}

bool Token::is(std::string_view spelling) const {
  return (kind == Kind::Word || kind == Kind::Symbol) && text.size() == spelling.size() &&
         equal_ignoring_case(text, spelling);
}

void append_token(std::vector<Token>& tokens, Token token) {
  if (token.is("#") || token.is("$")) token.kind = Token::Kind::Word;
  if (token.is_word() && token.glued && !tokens.empty() && tokens.back().is_word()) {
    tokens.back().text += token.text;
    tokens.back().secret |= token.secret;
  } else {
    tokens.push_back(std::move(token));
  }
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_plain_name(std::string_view text) {
  return !text.empty() && !Lexer::has_typographic_mark(text) &&
         std::all_of(text.begin(), text.end(),
                     [](char byte) { return is_word_byte(byte) || byte == '$' || byte == '#'; });
}

}  // namespace trailkeep::params
