#pragma once

#include <deque>
#include <map>
#include <optional>

#include "lexer.h"
#include "tokens.h"
#include "trailkeep/base/files.h"

namespace trailkeep::params {

// The statements of a .prm file, with its includes, macros and ?VARIABLEs expanded.
class Statements {
 public:
  // `variables` are those that SETENV has set so far; they must outlive this.
  Statements(FileSystem& files, const std::string& path, std::string_view bytes,
             const std::map<std::string, std::string>& variables);

  std::optional<Tokens> next();

 private:
  struct OpenFile {
    std::string path;
    Lexer lexer;
    std::deque<Token> ahead;
  };
  struct Macro {
    std::map<std::string, size_t> parameters;  // in lower case, with their positions
    std::vector<Token> body;
  };
  using Arguments = std::vector<std::vector<Token>>;

  void open(const std::string& path, std::string_view bytes);
  void include(Tokens& statement);
  void spend(const Token& token);

  const Token& peek(size_t ahead = 0);
  Token take();
  void skip_line_ends();
  Token take_expanded();
  std::vector<Token> rest_of_statement(Token first);

  bool at_macro_name();
  std::string take_macro_name();
  void define_macro(const Location& place);
  void set_macro_mark();
  bool expand_macro();
  Arguments take_arguments(const Token& name);
  void insert_body(const Macro& macro, const Arguments& arguments, const Token& mark);
  bool expand_variable();

  FileSystem& files_;
  const std::map<std::string, std::string>& variables_;
  std::deque<OpenFile> open_;
  std::map<std::string, Macro> macros_;
  std::string macro_mark_ = "#";
  bool after_word_ = false;
  bool after_separator_ = false;
  size_t macro_words_ = 0;
  size_t includes_ = 0;
  size_t file_bytes_ = 0;
  size_t tokens_spent_ = 0;
  size_t bytes_spent_ = 0;
};

// A path, with the backslashes of Windows turned around.
std::string read_path(Tokens& tokens);

}  // namespace trailkeep::params
