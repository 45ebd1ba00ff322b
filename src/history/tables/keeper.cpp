#include "keeper.h"

#include "sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/stored_names.h"

namespace trailkeep::history {
namespace {

constexpr std::string_view kKeeperLabel = "trailkeep:kept by ";

std::string our_database(const target::Target& target) { return target.own_table("").schema; }

bool is_elsewhere(const target::Target& target, const TableName& table) {
  return target.dialect() == target::Dialect::MySql && table.schema != our_database(target);
}

// Empty if the table does not say.
std::string keeper_of(target::Target& target, const TableName& table) {
  const std::vector<OwnedRow> rows = select_rows(
      target, "SELECT table_comment FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
      std::array{Value::text(table.schema), Value::text(table.name)});
  const std::string comment = rows.empty() ? "" : to_text(rows[0][0]);
  return comment.starts_with(kKeeperLabel) ? comment.substr(kKeeperLabel.size()) : "";
}

std::string keeper_sql(const target::Target& target, const TableName& table) {
  return fmt::format("ALTER TABLE {} COMMENT = {}", target.quote(table),
                     sql_literal(target, std::string(kKeeperLabel) + our_database(target)));
}

// Another database that has a record of the table, or that keeps it and is hidden from this user.
std::optional<std::string> rival_for(target::Target& target, const TableName& table,
                                     const std::string& keeper) {
  const std::string records = target.own_table("history_tables").name;
  if (!keeper.empty() && !target.missing_grants_to_create({keeper, records}).empty()) return keeper;
  const std::string stored = target::StoredNames(target).stored(table);
  const std::string text = table.text();
  for (const OwnedRow& row :
       select_rows(target, "SELECT table_schema FROM information_schema.tables WHERE table_name = ?",
                   std::array{Value::text(records)})) {
    const TableName theirs{to_text(row[0]), records};
    if (theirs.schema == our_database(target)) continue;
    if (!select_rows(target, fmt::format("SELECT 1 FROM {} WHERE table_name IN (?, ?)", target.quote(theirs)),
                     std::array{Value::text(stored), Value::text(text)})
             .empty())
      return theirs.schema;
  }
  return std::nullopt;
}

}  // namespace

void require_keeper(target::Target& target, const TableName& table) {
  if (!is_elsewhere(target, table)) return;
  const std::string keeper = keeper_of(target, table);
  if (keeper == our_database(target)) return;
  if (const std::optional<std::string> rival = rival_for(target, table, keeper)) {
    fail(errors::kHistoryNameTaken,
         "history table {0} lies outside database {1}, and may belong to database {2}: a copy shares it with "
         "its original\n  only if {1} is to keep it, and {2} is no longer used:  {3}",
         table.text(), our_database(target), *rival, keeper_sql(target, table));
  }
}

void become_keeper(target::Target& target, const TableName& table) {
  if (!is_elsewhere(target, table) || keeper_of(target, table) == our_database(target) ||
      target.describe(table) == nullptr)
    return;
  require_keeper(target, table);
  target.run_ddl(std::array{keeper_sql(target, table)});
}

}  // namespace trailkeep::history
