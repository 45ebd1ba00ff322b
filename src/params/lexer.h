#pragma once

#include <span>

#include "token.h"

namespace trailkeep::params {

// Splits UTF-8 text whose lines end in \n into tokens.
class Lexer {
 public:
  enum class Input {
    PrmFile,  // has comments, continuation marks and logins
    Phrase,   // a YAML value: line ends are blanks
  };

  Lexer(std::string text, Location start, Input input)
      : text_(std::move(text)), place_(std::move(start)), input_(input) {}

  // End, once there is no more.
  Token next();
  // Whether it has a blank, quote or dash from beyond ASCII, at which a word ends.
  static bool has_typographic_mark(std::string_view word);

 private:
  std::string_view rest() const { return std::string_view(text_).substr(offset_); }
  // The length of whichever of these comes next, or 0.
  size_t match(std::span<const std::string_view> spellings) const;
  std::string take(size_t bytes);

  void skip_blanks();
  bool at_comment() const;
  size_t continuation_length() const;
  void read(Token& token);
  bool read_quoted(Token& token);
  bool read_password(Token& token);
  void follow(const Token& token);

  std::string text_;
  size_t offset_ = 0;
  Location place_;
  Input input_;

  bool line_start_ = true;
  bool after_separator_ = false;
  int open_brackets_ = 0;
  bool login_line_ = false;
  bool password_next_ = false;
  bool secret_ = false;  // for the rest of the line
};

}  // namespace trailkeep::params
