#include "tokens.h"

#include <fmt/format.h>

#include <charconv>

#include "lexer.h"
#include "size_limits.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {

Tokens Tokens::of_phrase(std::string_view text, const Location& start) {
  Lexer lexer(std::string(text), start, Lexer::Input::Phrase);
  std::vector<Token> tokens;
  do {
    append_token(tokens, lexer.next());
    if (tokens.size() > kMaxStatementTokens)
      refuse(start, "this has more than {} words", kMaxStatementTokens);
  } while (tokens.back().kind != Token::Kind::End);
  return Tokens(std::move(tokens));
}

const Token& Tokens::take() {
  const Token& token = peek();
  if (!at_end()) ++next_;
  return token;
}

bool Tokens::accept(std::string_view spelling) {
  if (!peek().is(spelling)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view spelling) {
  if (!accept(spelling)) expected(spelling);
}

void Tokens::expect_end() {
  if (more()) refuse(place(), "expected nothing more here");
}

bool Tokens::more() {
  while (accept(",")) {
  }
  return !at_end();
}

bool Tokens::more_in_brackets() {
  if (!more()) expected(")");
  return !accept(")");
}

void Tokens::skip_brackets() {
  expect("(");
  for (int open = 1; open > 0; take()) {
    if (at_end()) expected(")");
    if (peek().is("(")) ++open;
    if (peek().is(")")) --open;
  }
}

std::string Tokens::name(std::string_view what) {
  if ((!peek().is_word() && peek().kind != Token::Kind::DoubleQuoted) || peek().text.empty()) expected(what);
  return take().text;
}

std::string Tokens::joined(std::string_view stops) {
  std::string text;
  while (!at_end() && (text.empty() || peek().glued)) {
    if (peek().kind == Token::Kind::Symbol && stops.find(peek().text) != std::string_view::npos) break;
    const Token& token = take();
    text += token.is_quoted() ? in_quotes(token.text, token.kind == Token::Kind::SingleQuoted ? '\'' : '"')
                              : token.text;
  }
  return text;
}

std::string Tokens::bare(std::string_view what, std::string_view stops) {
  if (peek().is_quoted()) return take().text;
  std::string text = joined(stops);
  if (text.empty()) expected(what);
  return text;
}

std::string Tokens::quoted(std::string_view what) {
  if (!peek().is_quoted()) expected(what);
  std::string text;
  while (peek().is_quoted()) text += take().text;
  return text;
}

uint64_t Tokens::count(std::string_view what, uint64_t least, uint64_t most) {
  const std::string& text = peek().text;
  uint64_t number = 0;
  if (!is_digits(text) || std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc() ||
      number < least || number > most) {
    expected(fmt::format("{}, from {} to {}", what, least, most));
  }
  take();
  return number;
}

NamePattern pattern_at(const Location& place, NamePattern (*parse)(std::string_view), std::string_view text) {
  try {
    return parse(text);
  } catch (const Error& error) {
    refuse(place, "{}", error.what());
  }
}

NamePattern Tokens::table() {
  const Location start = place();
  return pattern_at(start, NamePattern::parse, joined(",()"));
}

NamePattern Tokens::column_pattern() {
  if (peek().kind == Token::Kind::SingleQuoted) expected("a column");
  const Location start = place();
  return pattern_at(start, NamePattern::parse_column, joined(",()"));
}

void Tokens::expected(std::string_view what) const { refuse(place(), "expected {}", what); }

void Tokens::expected_one_of(std::span<const std::string_view> words) const {
  expected(fmt::format("one of {}", fmt::join(words, ", ")));
}

void Tokens::unknown(std::string_view what, std::span<const std::string_view> words) const {
  if (!peek().is_word() || peek().secret) expected(fmt::format("a {}", what));
  const std::string word = peek().text.substr(0, kMaxQuotedBytes);
  refuse(place(), "unknown {} {}; the nearest is {}", what, printable(word),
         nearest_word(to_upper(word), words));
}

}  // namespace trailkeep::params
