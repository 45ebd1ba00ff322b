#pragma once

#include <span>

#include "token.h"
#include "trailkeep/params/name_pattern.h"

namespace trailkeep::params {

// An entry in a table of keywords.
template <typename Meaning>
struct Keyword {
  std::string_view word;
  Meaning meaning;
};

template <typename Table>
void append_words(std::vector<std::string_view>& words, const Table& table) {
  for (const auto& entry : table) words.push_back(entry.word);
}

template <typename Table, typename Meaning>
std::string_view word_for(const Table& table, Meaning meaning) {
  for (const auto& entry : table) {
    if (entry.meaning == meaning) return entry.word;
  }
  return {};
}

// Gives an error of `parse` its place.
NamePattern pattern_at(const Location& place, NamePattern (*parse)(std::string_view), std::string_view text);

// Reads one statement or phrase. `what` describes the expected thing for an error. Errors give a place and
// do not repeat what stands there, which could be a password.
class Tokens {
 public:
  // The last token is an End.
  explicit Tokens(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}
  static Tokens of_phrase(std::string_view text, const Location& start);

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  const Location& place() const { return peek().location; }
  bool at_end() const { return peek().kind == Token::Kind::End; }
  const Token& take();

  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  void expect_end();
  // Skips commas, which are optional everywhere, and says whether anything follows.
  bool more();
  // The same inside brackets; takes the closing one.
  bool more_in_brackets();
  // From an opening bracket to its partner.
  void skip_brackets();

  // A column's name, bare or in double quotes.
  std::string name(std::string_view what);
  // Text in quotes, or all up to a blank or one of `stops`.
  std::string bare(std::string_view what, std::string_view stops = ",()");
  // One or more pieces of quoted text, joined.
  std::string quoted(std::string_view what);
  uint64_t count(std::string_view what, uint64_t least, uint64_t most);
  NamePattern table();
  NamePattern column_pattern();

  // Takes the next token if the table has it.
  template <typename Entry, size_t N>
  const Entry* accept_one_of(const Entry (&table)[N]) {
    for (const Entry& entry : table) {
      if (accept(entry.word)) return &entry;
    }
    return nullptr;
  }

  template <typename Meaning, size_t N>
  Meaning one_of(const Keyword<Meaning> (&table)[N]) {
    if (const auto* entry = accept_one_of(table)) return entry->meaning;
    std::vector<std::string_view> words;
    append_words(words, table);
    expected_one_of(words);
  }

  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void expected_one_of(std::span<const std::string_view> words) const;
  // The next token is not a `what`; suggests the nearest that is.
  [[noreturn]] void unknown(std::string_view what, std::span<const std::string_view> words) const;

 private:
  std::string joined(std::string_view stops);

  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace trailkeep::params
