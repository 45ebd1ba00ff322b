#include "trailkeep/trail/ddl.h"

#include <algorithm>
#include <array>
#include <map>

#include "trailkeep/base/sql_token.h"
#include "trailkeep/base/text.h"

namespace trailkeep::trail {
namespace {

// The items of `,TAG='value',,TAG='value',`. A value that is cut short is kept.
std::map<std::string_view, std::string> ddl_items(std::string_view text) {
  std::map<std::string_view, std::string> items;
  for (size_t opening = text.find("='"); opening != text.npos; opening = text.find("='")) {
    const std::string_view before = text.substr(0, opening);
    std::string& value = items[before.substr(before.rfind(',') + 1)];
    size_t at = opening + 2;
    for (; at < text.size() && text[at] != '\''; ++at) {
      if (text[at] == '\\' && at + 1 < text.size()) ++at;
      value += text[at];
    }
    text.remove_prefix(at);
  }
  return items;
}

// A statement's words, quoted names and punctuation, of whichever database.
class DdlWords {
 public:
  DdlWords(std::string_view sql, std::string schema) : schema_(std::move(schema)) {
    while (!sql.empty()) {
      size_t length = sql_token_length(sql, SqlSyntax::Unknown);
      if (sql[0] == '[') length = sql_token_length(sql, SqlSyntax::Sqlite);
      // Oracle allows # in a name.
      while (is_word_byte(sql[0]) && length < sql.size() && (sql[length] == '#' || is_word_byte(sql[length])))
        ++length;
      const std::string_view word = sql.substr(0, length);
      if (!trim(word).empty() && !word.starts_with("--") && !word.starts_with("/*")) words_.push_back(word);
      sql.remove_prefix(length);
    }
  }

  bool at_end() const { return at_ >= words_.size(); }
  void skip() { ++at_; }
  // Moves past these words, given with a blank between each two, if they come next.
  bool take(std::string_view phrase) {
    size_t at = at_;
    for (; !phrase.empty(); ++at) {
      const std::string_view word = phrase.substr(0, phrase.find(' '));
      if (at >= words_.size() || !equal_ignoring_case(words_[at], word)) return false;
      phrase.remove_prefix(std::min(phrase.size(), word.size() + 1));
    }
    at_ = at;
    return true;
  }
  void skip_brackets() {
    for (int depth = 1; depth > 0 && !at_end(); ++at_)
      depth += words_[at_] == "(" ? 1 : words_[at_] == ")" ? -1 : 0;
  }

  TableName take_table() {
    take("IF EXISTS");
    take("ONLY");
    TableName table{schema_, take_name()};
    while (take(".")) table = {table.name, take_name()};
    return table;
  }
  std::vector<TableName> take_tables() {
    std::vector<TableName> tables = {take_table()};
    while (take(",")) tables.push_back(take_table());
    return tables;
  }

  std::string take_name() {
    if (at_end()) return "";
    const std::string_view word = words_[at_++];
    return std::string(
        word.size() > 2 && contains("\"`[", word.substr(0, 1)) ? word.substr(1, word.size() - 2) : word);
  }

 private:
  std::vector<std::string_view> words_;
  size_t at_ = 0;
  std::string schema_;
};

using EffectKind = DdlEffect::Kind;

struct RowClause {
  std::string_view words;
  EffectKind kind;
  std::string_view cause;
  std::string_view other_table_after;  // the words before a second table that it changes; "" if there is none
};

constexpr std::string_view kRenamed = "a table was renamed";
constexpr std::string_view kRewritten = "a statement rewrote the table's rows";
constexpr std::string_view kExchanged = "a partition was exchanged with a table";

// Of ALTER TABLE in Oracle, MySQL, PostgreSQL, Db2 and SQL Server.
constexpr auto kRowClauses = std::to_array<RowClause>({
    {"TRUNCATE PARTITION", EffectKind::TruncatePart, "a partition was truncated"},
    {"TRUNCATE PARTITIONS", EffectKind::TruncatePart, "a partition was truncated"},
    {"TRUNCATE SUBPARTITION", EffectKind::TruncatePart, "a partition was truncated"},
    {"TRUNCATE SUBPARTITIONS", EffectKind::TruncatePart, "a partition was truncated"},
    {"DROP PARTITION", EffectKind::RemoveRows, "a partition was dropped"},
    {"DROP PARTITIONS", EffectKind::RemoveRows, "a partition was dropped"},
    {"DROP SUBPARTITION", EffectKind::RemoveRows, "a partition was dropped"},
    {"DROP SUBPARTITIONS", EffectKind::RemoveRows, "a partition was dropped"},
    {"DETACH PARTITION", EffectKind::RemoveRows, "a partition was detached"},
    {"CONVERT PARTITION", EffectKind::RemoveRows, "a partition was detached"},
    {"INCLUDING ROWS", EffectKind::RemoveRows, "the table was moved without some of its rows"},
    {"DISCARD TABLESPACE", EffectKind::RemoveRows, "the table's tablespace was discarded"},
    {"DISCARD PARTITION", EffectKind::RemoveRows, "the table's tablespace was discarded"},
    {"WITH EMPTY TABLE", EffectKind::RemoveRows, "the table was emptied"},
    {"IMPORT TABLESPACE", EffectKind::ChangeRows, "a tablespace was imported"},
    {"IMPORT PARTITION", EffectKind::ChangeRows, "a tablespace was imported"},
    {"ATTACH PARTITION", EffectKind::ChangeRows, "a partition was attached"},
    {"CONVERT TABLE", EffectKind::ChangeRows, "a partition was attached"},
    {"EXCHANGE PARTITION", EffectKind::ChangeRows, kExchanged, "WITH TABLE"},
    {"EXCHANGE SUBPARTITION", EffectKind::ChangeRows, kExchanged, "WITH TABLE"},
    {"SWITCH PARTITION", EffectKind::ChangeRows, kExchanged, "TO"},
});

class DdlReading {
 public:
  explicit DdlReading(const Ddl& ddl) : ddl_(ddl), words_(ddl.statement, ddl.name.schema) {}

  std::vector<DdlEffect> effects() && {
    if (words_.take("DROP MATERIALIZED VIEW LOG") || words_.take("CREATE MATERIALIZED VIEW LOG")) return {};
    if (ddl_.statement.empty()) {
      if (!equal_ignoring_case(ddl_.object_kind, "TABLE") || ddl_.name.name.empty()) return {};
      if (equal_ignoring_case(ddl_.verb, "TRUNCATE"))
        add(EffectKind::Truncate, ddl_.name, "the table was truncated");
      if (equal_ignoring_case(ddl_.verb, "DROP")) add(EffectKind::Drop, ddl_.name, "the table was dropped");
    } else if (words_.take("TRUNCATE")) {
      read_truncate();
    } else if (words_.take("DROP TABLE") || words_.take("DROP MATERIALIZED VIEW") ||
               words_.take("CREATE OR REPLACE TABLE")) {
      for (const TableName& table : words_.take_tables())
        add(EffectKind::Drop, table, "the table was dropped");
    } else if (words_.take("DROP USER") || words_.take("DROP SCHEMA") || words_.take("DROP DATABASE")) {
      read_drop_schema();
    } else if (words_.take("ALTER SCHEMA")) {
      const std::string schema = words_.take_name();
      if (words_.take("RENAME TO"))
        effects_.push_back({EffectKind::Drop, {schema, ""}, "the table's schema was renamed"});
    } else if (words_.take("FLASHBACK TABLE")) {
      std::vector<TableName> tables = words_.take_tables();
      if (words_.take("TO BEFORE DROP RENAME TO")) tables = {words_.take_table()};
      for (const TableName& table : tables) add(EffectKind::ChangeRows, table, "the table was flashed back");
    } else if (words_.take("RENAME")) {
      read_rename();
    } else if (words_.take("CREATE TABLE") || words_.take("CREATE MATERIALIZED VIEW")) {
      read_create();
    } else if (words_.take("ALTER IGNORE TABLE")) {
      add(EffectKind::ChangeRows, words_.take_table(), kRewritten);
    } else if (words_.take("ALTER TABLE")) {
      read_alter(words_.take_table());
    }
    return std::move(effects_);
  }

 private:
  // The record spells its own object exactly, and the statement need not.
  void add(EffectKind kind, const TableName& table, std::string_view cause) {
    const bool is_its_object = equal_ignoring_case(table.text(), ddl_.name.text()) || table.name.empty();
    if (!is_its_object || !ddl_.name.name.empty())
      effects_.push_back({kind, is_its_object ? ddl_.name : table, cause, is_its_object});
  }

  void read_truncate() {
    if (words_.take("CLUSTER")) return;
    words_.take("TABLE");
    const std::vector<TableName> tables = words_.take_tables();
    const bool in_part = words_.take("WITH ( PARTITIONS") || words_.take("PARTITION");
    for (const TableName& table : tables)
      add(in_part ? EffectKind::TruncatePart : EffectKind::Truncate, table,
          in_part ? "a partition was truncated" : "the table was truncated");
  }

  // Only in Oracle does a user have tables, and then the statement ends in CASCADE.
  void read_drop_schema() {
    const bool is_user = equal_ignoring_case(ddl_.object_kind, "USER");
    const std::string schema = words_.take_table().name;
    if (!schema.empty() && (!is_user || words_.take("CASCADE")))
      effects_.push_back({EffectKind::Drop, {schema, ""}, "the table's schema was dropped"});
  }

  void read_rename() {
    if (!words_.take("TABLE") && !ddl_.object_kind.empty() && !equal_ignoring_case(ddl_.object_kind, "TABLE"))
      return;
    do {
      const TableName from = words_.take_table();
      if (words_.take("TO")) add_rename(from, words_.take_table());
    } while (words_.take(","));
  }

  void add_rename(const TableName& from, const TableName& to) {
    add(EffectKind::Drop, from, kRenamed);
    add(EffectKind::ChangeRows, to, "another table was given its name");
    if (!effects_.empty()) effects_.back().former_name = from;
  }

  void add_column_change(const TableName& table, std::string column, std::string new_name = "") {
    if (column.empty() || equal_ignoring_case(column, new_name) ||
        (table.name.empty() && ddl_.name.name.empty()))
      return;
    add(new_name.empty() ? EffectKind::DropColumn : EffectKind::RenameColumn, table, "");
    effects_.back().column = std::move(column);
    effects_.back().new_column = std::move(new_name);
  }

  // False if no such clause comes next.
  bool read_column_clause(const TableName& table) {
    if (words_.take("RENAME COLUMN")) {
      const std::string column = words_.take_name();
      if (words_.take("TO")) add_column_change(table, column, words_.take_name());
    } else if (words_.take("CHANGE COLUMN") || words_.take("CHANGE")) {
      const std::string column = words_.take_name();
      add_column_change(table, column, words_.take_name());
    } else if (words_.take("DROP COLUMN") || words_.take("SET UNUSED COLUMN")) {
      words_.take("IF EXISTS");
      add_column_change(table, words_.take_name());
    } else if (words_.take("DROP (") || words_.take("SET UNUSED (")) {
      do {
        add_column_change(table, words_.take_name());
      } while (words_.take(","));
    } else {
      return false;
    }
    return true;
  }

  void read_create() {
    words_.take("IF NOT EXISTS");
    const TableName table = words_.take_table();
    while (!words_.at_end()) {
      if (words_.take("SELECT") || words_.take("( SELECT") || words_.take("AS WITH"))
        return add(EffectKind::ChangeRows, table, "the table was created from a query");
      if (words_.take("(")) {
        words_.skip_brackets();
      } else {
        words_.skip();
      }
    }
  }

  // False if no such clause comes next.
  bool read_row_clause(const TableName& table) {
    const auto clause =
        std::ranges::find_if(kRowClauses, [&](const RowClause& each) { return words_.take(each.words); });
    if (clause == kRowClauses.end()) return false;
    add(clause->kind, table, clause->cause);
    if (clause->other_table_after.empty()) return true;
    while (!words_.at_end() && !words_.take(clause->other_table_after)) words_.skip();
    add(clause->kind, words_.take_table(), clause->cause);
    return true;
  }

  // Whether it is the table that is renamed.
  bool read_rename_clause(const TableName& table) {
    const bool says_to = words_.take("TO") || words_.take("AS");
    const TableName name = words_.take_table();
    // MySQL needs no TO. Whatever else is renamed has more words behind it.
    if (says_to || words_.at_end() || words_.take(",") || words_.take(";")) {
      add_rename(table, name);
      return true;
    }
    // PostgreSQL needs no COLUMN.
    if (words_.take("TO")) add_column_change(table, name.name, words_.take_name());
    return false;
  }

  void read_alter(const TableName& table) {
    if (words_.take("SWITCH TO")) {
      add(EffectKind::ChangeRows, table, kExchanged);
      return add(EffectKind::ChangeRows, words_.take_table(), kExchanged);
    }
    bool changes_type = false;
    while (!words_.at_end()) {
      if (read_row_clause(table)) return;
      if (read_column_clause(table)) continue;
      if (words_.take("RENAME") && read_rename_clause(table)) return;
      if (words_.take("SET SCHEMA")) return add_rename(table, {words_.take_table().name, table.name});
      if (changes_type && words_.take("USING")) return add(EffectKind::ChangeRows, table, kRewritten);
      if (words_.take("ALTER")) {
        words_.take("COLUMN");
        words_.skip();
        changes_type = words_.take("TYPE") || words_.take("SET DATA TYPE");
      } else if (words_.take("(")) {
        words_.skip_brackets();
      } else if (words_.take(",")) {
        changes_type = false;
      } else {
        words_.skip();
      }
    }
  }

  const Ddl& ddl_;
  DdlWords words_;
  std::vector<DdlEffect> effects_;
};

}  // namespace

Ddl parse_ddl(std::string_view data, std::string_view token) {
  auto items = ddl_items(data);
  if (const size_t end = token.find('\0'); items["B4"].empty() && end != token.npos) {
    items["B3"] = token.substr(0, end);
    items["B4"] = token.substr(end + 1, token.find('\0', end + 1) - end - 1);
  }
  Ddl ddl{items["B6"], items["B5"], {items["B3"], items["B4"]}, items["C1"]};
  ddl.is_to_be_ignored = items["C15"] == "YES";
  ddl.object = printable(ddl.name.text());
  for (const std::string& word : {printable(ddl.verb), printable(ddl.object_kind), ddl.object}) {
    if (!word.empty()) ddl.summary += (ddl.summary.empty() ? "" : " ") + word;
  }
  if (ddl.summary.empty()) ddl.summary = "DDL";
  return ddl;
}

std::vector<DdlEffect> effects_of(const Ddl& ddl) {
  return ddl.is_to_be_ignored ? std::vector<DdlEffect>() : DdlReading(ddl).effects();
}

}  // namespace trailkeep::trail
