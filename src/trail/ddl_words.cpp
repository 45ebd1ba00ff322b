#include "ddl_words.h"

#include <algorithm>

#include "trailkeep/base/sql_token.h"
#include "trailkeep/base/text.h"

namespace trailkeep::trail {
namespace {

// MySQL runs what stands in /*!40000 ... */, and MariaDB also what stands in /*M! ... */. The length of such
// a comment's opening or end; 0 for anything else.
size_t executed_comment_mark_length(std::string_view sql) {
  if (sql.starts_with("*/")) return 2;
  if (!sql.starts_with("/*!") && !sql.starts_with("/*M!")) return 0;
  return std::min(sql.find_first_not_of("0123456789", sql.find('!') + 1), sql.size());
}

size_t ddl_word_length(std::string_view sql) {
  if (sql[0] == '[') return sql_token_length(sql, {.bracket_names = true});
  if (sql[0] == '#') return sql_token_length(sql, {.hash_comments = true});
  size_t length = sql_token_length(sql, kAnyQuoting);
  // Oracle allows # in a name.
  while (is_word_byte(sql[0]) && length < sql.size() && (sql[length] == '#' || is_word_byte(sql[length])))
    ++length;
  return length;
}

}  // namespace

DdlWords::DdlWords(std::string_view sql, std::string schema) : schema_(std::move(schema)) {
  while (!sql.empty()) {
    const size_t mark = executed_comment_mark_length(sql);
    const std::string_view word = sql.substr(0, mark > 0 ? mark : ddl_word_length(sql));
    const bool is_comment = mark > 0 || word.starts_with("--") || word.starts_with("/*") || word[0] == '#';
    if (!is_comment && !trim(word).empty()) words_.push_back(word);
    sql.remove_prefix(word.size());
  }
}

bool DdlWords::at_end_of_clause() const {
  return at_end() || words_[at_] == "," || words_[at_] == ")" || words_[at_] == ";";
}

bool DdlWords::take(std::string_view phrase) {
  size_t at = at_;
  for (; !phrase.empty(); ++at) {
    const std::string_view word = phrase.substr(0, phrase.find(' '));
    if (at >= words_.size() || !equal_ignoring_case(words_[at], word)) return false;
    phrase.remove_prefix(std::min(phrase.size(), word.size() + 1));
  }
  at_ = at;
  return true;
}

bool DdlWords::take_any(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return take(phrase); });
}

std::string DdlWords::take_name() {
  if (at_end()) return "";
  const std::string_view word = words_[at_++];
  const bool is_quoted = word.size() > 2 && contains("\"`[", word.substr(0, 1));
  return std::string(is_quoted ? word.substr(1, word.size() - 2) : word);
}

TableName DdlWords::take_table() {
  take("IF EXISTS");
  take("ONLY");
  TableName table{schema_, take_name()};
  while (take(".")) table = {table.name, take_name()};
  return table;
}

std::vector<TableName> DdlWords::take_tables() {
  std::vector<TableName> tables = {take_table()};
  while (take(",")) tables.push_back(take_table());
  return tables;
}

void DdlWords::skip_with_brackets() {
  if (!take("(")) return skip();
  for (int depth = 1; depth > 0 && !at_end(); ++at_)
    depth += words_[at_] == "(" ? 1 : words_[at_] == ")" ? -1 : 0;
}

bool DdlWords::skip_past(std::string_view phrase) {
  for (; !at_end(); skip()) {
    if (take(phrase)) return true;
  }
  return false;
}

}  // namespace trailkeep::trail
