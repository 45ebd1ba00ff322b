// On PostgreSQL and SQLite a table's name has no database in it, and is stored as its text. On MySQL:
//
//   orders              a table in the URL's database
//   `or.ders`           the same, if its name has a dot or a backtick
//   `audit`.`orders`    a table in another database, which a map has named
//   shop.orders         by release 0.1: either of those

#include "trailkeep/target/stored_names.h"

#include <fmt/core.h>

#include "trailkeep/base/sql_token.h"

namespace trailkeep::target {
namespace {

std::string take_backticked(std::string_view& text) {
  const std::string_view token = text.substr(0, sql_token_length(text, SqlSyntax::MySql));
  text.remove_prefix(token.size());
  std::string name;
  for (size_t at = 1; at + 1 < token.size(); at += token[at] == '`' ? 2 : 1) name += token[at];
  return name;
}

}  // namespace

std::string StoredNames::stored(const TableName& table) const {
  const TableName name = target_.qualify(table);
  if (target_.dialect() != Dialect::MySql) return name.text();
  if (name != target_.qualify({"", name.name})) return target_.quote(name);
  return name.name.find_first_of(".`") == std::string::npos ? name.name : target_.quote(name.name);
}

const TableName& StoredNames::table_of(const std::string& stored) {
  auto found = known_.find(stored);
  if (found == known_.end()) found = known_.emplace(stored, target_.qualify(find(stored))).first;
  return found->second;
}

TableName StoredNames::find(const std::string& stored) {
  if (target_.dialect() == Dialect::Sqlite) return {"", stored};
  if (target_.dialect() == Dialect::PostgreSql) return split_at_dot(stored);
  if (std::string_view rest = stored; rest.starts_with('`')) {
    std::string first = take_backticked(rest);
    if (!rest.starts_with(".`")) return {"", first};
    rest.remove_prefix(1);
    return {first, take_backticked(rest)};
  }
  const std::string here = target_.qualify({"", ""}).text();
  if (stored.starts_with(here)) return {"", stored.substr(here.size())};
  const TableName name = split_at_dot(stored);
  return name.schema.empty() || is_former_name(name) ? TableName{"", name.name} : name;
}

// Either part may have dots of its own.
TableName StoredNames::split_at_dot(const std::string& text) {
  const auto split = [&](size_t dot) { return TableName{text.substr(0, dot), text.substr(dot + 1)}; };
  const size_t first = text.find('.');
  if (first == std::string::npos) return {"", text};
  for (size_t dot = text.rfind('.'); dot > first; dot = text.rfind('.', dot - 1)) {
    if (target_.describe(split(dot)) != nullptr) return split(dot);
  }
  return split(first);
}

// Whether the URL's database was copied or renamed from the one that this table is said to be in.
bool StoredNames::is_former_name(const TableName& table) {
  return has_our_groups(table.schema) ||
         (target_.describe({"", table.name}) != nullptr && target_.describe(table) == nullptr);
}

bool StoredNames::is_in_original(const TableName& table) {
  return target_.dialect() == Dialect::MySql && table != target_.qualify({"", table.name}) &&
         has_our_groups(table.schema);
}

bool StoredNames::has_our_groups(const std::string& database) {
  const TableName ours = target_.own_table("checkpoint");
  const TableName theirs{database, ours.name};
  if (target_.describe(ours) == nullptr || target_.describe(theirs) == nullptr) return false;
  bool found = false;
  target_.run(fmt::format("SELECT 1 FROM {} JOIN {} USING (group_name) LIMIT 1", target_.quote(ours),
                          target_.quote(theirs)),
              {}, [&](auto /*names*/, auto /*row*/) { return found = true; });
  return found;
}

}  // namespace trailkeep::target
