// How trailkeep's own tables name a table on MySQL, where a schema is a database:
//
//   orders              a table in the URL's database
//   `or.ders`           the same, if its name has a dot or a backtick
//   `audit`.`orders`    a table in another database, which a map has named
//   shop.orders         in format 1: either of those

#include <fmt/core.h>

#include "mysql_state.h"
#include "quoting.h"
#include "select_sql.h"
#include "trailkeep/base/sql_token.h"

namespace trailkeep::target::mysql {
namespace {

std::string take_backticked(std::string_view& text) {
  const std::string_view token = text.substr(0, sql_token_length(text, kQuoting));
  text.remove_prefix(token.size());
  std::string name;
  for (size_t at = 1; at + 1 < token.size(); at += token[at] == '`' ? 2 : 1) name += token[at];
  return name;
}

bool has_our_groups(Target& target, const std::string& database) {
  const TableName ours = target.own_table("checkpoint");
  const TableName theirs{database, ours.name};
  return target.describe(ours) != nullptr && target.describe(theirs) != nullptr &&
         !rows_of_query(target, fmt::format("SELECT 1 FROM {} JOIN {} USING (group_name) LIMIT 1",
                                            target.quote(ours), target.quote(theirs)))
              .empty();
}

// Whether the URL's database was copied or renamed from the one that this table is said to be in.
bool is_former_name(Target& target, const TableName& table) {
  return has_our_groups(target, table.schema) ||
         (target.describe({"", table.name}) != nullptr && target.describe(table) == nullptr);
}

}  // namespace

std::string MySqlState::stored_name(const Target& target, const TableName& table) const {
  if (table != target.qualify({"", table.name})) return target.quote(table);
  return table.name.find_first_of(".`") == std::string::npos ? table.name : target.quote(table.name);
}

TableName MySqlState::table_named(Target& target, const std::string& stored) const {
  if (std::string_view rest = stored; rest.starts_with('`')) {
    std::string first = take_backticked(rest);
    if (!rest.starts_with(".`")) return {"", first};
    rest.remove_prefix(1);
    return {first, take_backticked(rest)};
  }
  const std::string here = target.qualify({"", ""}).text();
  if (stored.starts_with(here)) return {"", stored.substr(here.size())};
  const TableName name = split_at_dot(target, stored);
  return name.schema.empty() || is_former_name(target, name) ? TableName{"", name.name} : name;
}

bool MySqlState::is_in_original(Target& target, const TableName& table) const {
  return table != target.qualify({"", table.name}) && has_our_groups(target, table.schema);
}

}  // namespace trailkeep::target::mysql
