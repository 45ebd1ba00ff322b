#include "sql.h"

#include <algorithm>

namespace trailkeep::target {
namespace {

bool is_word_byte(unsigned char byte) {
  return byte >= 0x80 || byte == '_' || (byte >= '0' && byte <= '9') ||
         ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

size_t quoted_length(std::string_view text, bool backslash_escapes) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0] && text.substr(at + 1, 1) != text.substr(0, 1)) return at + 1;
    if (text[at] == text[0] || (backslash_escapes && text[at] == '\\')) ++at;
  }
  return text.size();
}

size_t nested_comment_length(std::string_view text) {
  size_t at = 2;
  for (size_t depth = 1; depth > 0 && at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "/*") ++depth;
    if (pair == "*/") --depth;
    at += pair == "/*" || pair == "*/" ? 2 : 1;
  }
  return at;
}

size_t postgres_token_length(std::string_view text) {
  if (text.starts_with("/*")) return nested_comment_length(text);
  if (text.starts_with("E'") || text.starts_with("e'")) return 1 + quoted_length(text.substr(1), true);
  if (text[0] != '$') return 0;
  const size_t tag_end = std::find_if_not(text.begin() + 1, text.end(), is_word_byte) - text.begin();
  if (text.substr(tag_end, 1) != "$") return 0;
  return length_through(text, text.substr(0, tag_end + 1), tag_end + 1);
}

// Of the literal, name, comment, word or other character that the text starts with.
size_t token_length(std::string_view text, Dialect dialect) {
  const bool mysql = dialect == Dialect::MySql;
  if (dialect == Dialect::PostgreSql) {
    if (const size_t length = postgres_token_length(text)) return length;
  } else if (text[0] == '`') {
    return quoted_length(text, false);
  }
  if (text[0] == '\'' || text[0] == '"') return quoted_length(text, mysql);
  if (text[0] == '[' && dialect == Dialect::Sqlite) return length_through(text, "]", 1);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  // MySQL reads `1--2` as a subtraction.
  const bool dashes = text.starts_with("--") && (!mysql || text.substr(2, 1) <= " ");
  if (dashes || (mysql && text[0] == '#')) return length_through(text, "\n", 1);
  if (!is_word_byte(text[0])) return 1;
  return std::find_if(text.begin(), text.end(),
                      [](char byte) { return !is_word_byte(byte) && byte != '$'; }) -
         text.begin();
}

}  // namespace

Sql Sql::parse(std::string_view text, Dialect dialect) {
  Sql sql;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text, dialect));
    if (token == "?") {
      sql.parameter();
    } else {
      sql << token;
    }
    text.remove_prefix(token.size());
  }
  return sql;
}

std::string Sql::text(bool numbered) const {
  std::string text = pieces_[0];
  for (size_t i = 1; i < pieces_.size(); ++i) {
    text.append(numbered ? " $" + std::to_string(i) + " " : "?").append(pieces_[i]);
  }
  return text;
}

std::string enclose(std::string_view text, char mark) {
  std::string enclosed(1, mark);
  for (const char byte : text) enclosed.append(byte == mark ? 2 : 1, byte);
  return enclosed + mark;
}

void append_item(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace trailkeep::target
