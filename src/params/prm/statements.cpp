#include "prm/statements.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "draft.h"
#include "size_limits.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

// CHARSET on the first line names the file's own encoding.
std::optional<std::string> declared_charset(std::string_view bytes) {
  constexpr std::string_view kWord = "CHARSET ";
  if (bytes.starts_with("\uFEFF")) bytes.remove_prefix(3);
  const std::string_view line = trim(bytes.substr(0, bytes.find_first_of("\r\n")));
  if (!equal_ignoring_case(line.substr(0, kWord.size()), kWord)) return std::nullopt;
  const std::string_view name = trim(line.substr(kWord.size()));
  return std::string(name.substr(0, name.find_first_of(" \t;")));
}

}  // namespace

std::string read_path(Tokens& tokens) {
  const Location place = tokens.place();
  std::string path = tokens.bare("a path", ",");
  if (path.empty()) refuse(place, "expected a path");
  std::replace(path.begin(), path.end(), '\\', '/');
  return path;
}

Statements::Statements(FileSystem& files, const std::string& path, std::string_view bytes,
                       const std::map<std::string, std::string>& variables)
    : files_(files), variables_(variables) {
  open(path, bytes);
}

void Statements::open(const std::string& path, std::string_view bytes) {
  std::string text = text_of_file(bytes, path, declared_charset(bytes).value_or("UTF-8").c_str());
  open_.push_back({std::filesystem::path(path).lexically_normal(),
                   Lexer(std::move(text), {path, 1, 1}, Lexer::Input::PrmFile)});
}

void Statements::include(Tokens& statement) {
  const Location place = statement.place();
  const std::string path = read_path(statement);
  statement.expect_end();
  const std::string normal = std::filesystem::path(path).lexically_normal();
  for (const OpenFile& file : open_) {
    if (file.path == normal) refuse(place, "{} includes itself", path);
  }
  if (open_.size() > kMaxIncludeDepth) refuse(place, "includes nest more than {} deep", kMaxIncludeDepth);
  if (++includes_ > kMaxIncludes) refuse(place, "more than {} files are included", kMaxIncludes);
  const auto bytes = read_file(files_, path, kMaxFileBytes);
  if (!bytes) refuse(place, "there is no file {}; paths in a .prm file start at the working directory", path);
  file_bytes_ += bytes->size();
  if (file_bytes_ > kMaxExpandedBytes)
    refuse(place, "the included files exceed {} MiB", kMaxExpandedBytes >> 20);
  open(path, *bytes);
}

void Statements::spend(const Token& token) {
  bytes_spent_ += token.text.size();
  if (++tokens_spent_ > kMaxExpandedWords || bytes_spent_ > kMaxExpandedBytes) {
    refuse(token.location, "with its macros and includes the file exceeds {} words or {} MiB",
           kMaxExpandedWords, kMaxExpandedBytes >> 20);
  }
}

const Token& Statements::peek(size_t ahead) {
  OpenFile& file = open_.back();
  while (file.ahead.size() <= ahead) spend(file.ahead.emplace_back(file.lexer.next()));
  return file.ahead[ahead];
}

Token Statements::take() {
  peek();
  Token token = std::move(open_.back().ahead.front());
  open_.back().ahead.pop_front();
  return token;
}

void Statements::skip_line_ends() {
  while (peek().kind == Token::Kind::LineEnd) take();
}

// ?NAME as a whole word; anywhere else a ? is a wildcard.
bool Statements::expand_variable() {
  if (!peek().is("?") || !peek(1).is_word() || !peek(1).glued) return false;
  const Token& after = peek(2);
  if (after.glued && after.kind == Token::Kind::Symbol && !after.is(",") && !after.is(";") &&
      !after.is(")")) {
    return false;
  }
  const Token mark = take();
  Token& word = open_.back().ahead.front();
  const auto set_here = variables_.find(word.text);
  const char* value =
      set_here != variables_.end() ? set_here->second.c_str() : std::getenv(word.text.c_str());
  if (value == nullptr || *value == '\0' || !is_valid_utf8(value)) {
    refuse(mark.location, "the environment variable that this ? names is not set to any text");
  }
  word = {Token::Kind::Word, value, mark.location, mark.glued, /*secret=*/true};
  spend(word);
  return true;
}

Token Statements::take_expanded() {
  while (expand_macro()) {
  }
  if (!peek().glued || after_separator_) expand_variable();
  Token token = take();
  after_word_ = token.is_word();
  after_separator_ = token.is(",") || token.is("(") || token.is("=");
  return token;
}

std::vector<Token> Statements::rest_of_statement(Token first) {
  const bool needs_semicolon = first.is("MAP") || first.is("TABLE") || first.is("SEQUENCE");
  const Location start = first.location;
  std::vector<Token> tokens;
  std::vector<Location> open_brackets;
  Token token = std::move(first);
  for (; token.kind != Token::Kind::End && !token.is(";"); token = take_expanded()) {
    if (token.kind == Token::Kind::LineEnd) {
      if (!needs_semicolon && open_brackets.empty()) break;
      continue;
    }
    if (token.is("(")) open_brackets.push_back(token.location);
    if (token.is(")") && !open_brackets.empty()) open_brackets.pop_back();
    append_token(tokens, std::move(token));
    if (tokens.size() > kMaxStatementTokens)
      refuse(start, "this has more than {} words", kMaxStatementTokens);
  }
  if (!open_brackets.empty()) refuse(open_brackets.back(), "this bracket is never closed");
  if (needs_semicolon && !token.is(";")) refuse(start, "this statement does not end with ;");
  tokens.push_back({.location = token.location});
  return tokens;
}

std::optional<Tokens> Statements::next() {
  while (!open_.empty()) {
    Token first = take_expanded();
    if (first.kind == Token::Kind::End) {
      open_.pop_back();
    } else if (first.is("MACRO")) {
      define_macro(first.location);
    } else if (first.is("MACROCHAR")) {
      set_macro_mark();
    } else if (first.kind != Token::Kind::LineEnd && !first.is(";")) {
      const bool first_line = first.location.line == 1;
      Tokens statement(rest_of_statement(std::move(first)));
      if (statement.accept("INCLUDE") || statement.accept("OBEY")) {
        include(statement);
      } else if (!statement.peek().is("CHARSET")) {
        return statement;
      } else if (!first_line) {
        refuse(statement.place(), "CHARSET must be the file's first line");
      }
    }
  }
  return std::nullopt;
}

}  // namespace trailkeep::params
