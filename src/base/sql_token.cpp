#include "trailkeep/base/sql_token.h"

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep {
namespace {

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

enum class Backslash { IsPlain, Escapes };

size_t quoted_length(std::string_view text, Backslash backslash) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0] && text.substr(at + 1, 1) != text.substr(0, 1)) return at + 1;
    if (text[at] == text[0] || (backslash == Backslash::Escapes && text[at] == '\\')) ++at;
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

// Of $tag$...$tag$; 0 for anything else.
size_t dollar_string_length(std::string_view text) {
  if (text[0] != '$') return 0;
  const size_t tag_end = std::find_if_not(text.begin() + 1, text.end(), is_word_byte) - text.begin();
  if (text.substr(tag_end, 1) != "$") return 0;
  return length_through(text, text.substr(0, tag_end + 1), tag_end + 1);
}

}  // namespace

size_t sql_token_length(std::string_view sql, const SqlQuoting& quoting) {
  if (quoting.escape_strings && (sql.starts_with("E'") || sql.starts_with("e'")))
    return 1 + quoted_length(sql.substr(1), Backslash::Escapes);
  if (const size_t length = quoting.dollar_strings ? dollar_string_length(sql) : 0) return length;
  if (sql[0] == '`' && quoting.backtick_names) return quoted_length(sql, Backslash::IsPlain);
  if (sql[0] == '\'' || sql[0] == '"')
    return quoted_length(sql, quoting.backslash_escapes ? Backslash::Escapes : Backslash::IsPlain);
  if (sql[0] == '[' && quoting.bracket_names) return length_through(sql, "]", 1);
  if (sql.starts_with("/*"))
    return quoting.nested_comments ? nested_comment_length(sql) : length_through(sql, "*/", 2);
  const bool dashes = sql.starts_with("--") && (!quoting.dashes_need_blank || sql.substr(2, 1) <= " ");
  if (dashes || (quoting.hash_comments && sql[0] == '#')) return length_through(sql, "\n", 1);
  if (!is_word_byte(sql[0])) return 1;
  return std::ranges::find_if(sql, [](char byte) { return !is_word_byte(byte) && byte != '$'; }) -
         sql.begin();
}

}  // namespace trailkeep
