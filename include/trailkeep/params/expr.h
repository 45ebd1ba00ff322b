#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trailkeep/base/error.h"

namespace trailkeep::params {

// Its copies share their text, since each word of a file has one.
class FileName {
 public:
  FileName() = default;
  FileName(const std::string& path) : path_(std::make_shared<const std::string>(path)) {}
  FileName(const char* path) : FileName(std::string(path)) {}
  std::string text() const { return path_ ? *path_ : ""; }

 private:
  std::shared_ptr<const std::string> path_;
};

// A place in a parameter file.
struct Location {
  FileName file;
  int line = 0;
  int column = 0;

  // As in orders.yaml:12:5.
  std::string text() const;
};

// As fail(), with a place in the group's file in front of the message.
template <typename... Args>
[[noreturn]] void fail_at(ErrorCode code, const Location& place, fmt::format_string<Args...> format,
                          Args&&... args) {
  fail(code, "{}: {}", place.text(), fmt::format(format, std::forward<Args>(args)...));
}

// Throws Error(Config), with the place in front of the message.
template <typename... Args>
[[noreturn]] void refuse(const Location& place, fmt::format_string<Args...> format, Args&&... args) {
  fail_at(errors::kParameters, place, format, std::forward<Args>(args)...);
}

// A parsed expression, not yet bound to a table.
struct Expr {
  enum class Kind {
    Number,      // `text` is its digits
    Text,        // `text` is the literal's value
    Name,        // a column, `lookup.column`, or a bare keyword such as NULL in @COLSTAT (NULL)
    QuotedName,  // "text": a column, or a literal where no column fits
    Call,        // `text` is the function in upper case, without @; also @PRESENT, @ABSENT and @NULL
    Operator,    // `text` is one of + - * / \ = <> < > <= >= AND OR NOT; one or two arguments
  };

  Kind kind = Kind::Text;
  std::string text;
  std::vector<Expr> arguments;
  Location location;
};

// `start` is where the text begins in its file. Throws Error(Config).
Expr parse_expression(std::string_view text, const Location& start = {});
// Text that parses as the same expression.
std::string to_string(const Expr& expr);

}  // namespace trailkeep::params
