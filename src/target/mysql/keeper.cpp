// A map may keep history in another database than the URL's. The table's comment then names its keeper: the
// one database whose groups may write to it or prune it.

#include <array>

#include "mysql_state.h"
#include "select_sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/stored_names.h"

namespace trailkeep::target::mysql {
namespace {

constexpr std::string_view kKeeperToken = "trailkeep:keeper=";

std::string our_database(const Target& target) { return target.own_table("").schema; }

// Empty if the table does not say.
std::string keeper_of(Target& target, const TableName& table) {
  const std::string comment =
      text_by_name(
          target,
          "SELECT table_comment FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
          table)
          .value_or("");
  return comment.starts_with(kKeeperToken) ? comment.substr(kKeeperToken.size()) : "";
}

std::string keeper_sql(const Target& target, const TableName& table) {
  return fmt::format("ALTER TABLE {} COMMENT = {}", target.quote(table),
                     target.state_sql().literal(std::string(kKeeperToken) + our_database(target)));
}

// Another database that has a record of the table, or that keeps it and is hidden from this user.
std::optional<std::string> rival_for(Target& target, const TableName& table, const std::string& keeper) {
  constexpr Field kRecordedTable{"table_name"};
  const std::string records = target.own_table("history_tables").name;
  // Without rights on the keeper, we cannot see whether it still has its record.
  if (!keeper.empty() && !target.missing_grants_to_create({keeper, records}).empty()) return keeper;
  // Format 1 stored the name as plain text.
  const std::string stored = StoredNames(target).stored(table);
  const std::string text = table.text();
  for (const OwnedRow& row :
       rows_of_query(target, "SELECT table_schema FROM information_schema.tables WHERE table_name = ?",
                     std::array{Value::text(records)})) {
    const TableName theirs{to_text(row[0]), records};
    if (theirs.schema != our_database(target) &&
        has_row(target, theirs, kRecordedTable == Value::text(stored) || kRecordedTable == Value::text(text)))
      return theirs.schema;
  }
  return std::nullopt;
}

}  // namespace

void MySqlState::require_keeper(Target& target, const TableName& table) const {
  if (table.schema == our_database(target)) return;
  const std::string keeper = keeper_of(target, table);
  if (keeper == our_database(target)) return;
  if (const std::optional<std::string> rival = rival_for(target, table, keeper)) {
    fail(errors::kHistoryNameTaken,
         "history table {0} lies outside database {1}, and may belong to database {2}: a copy shares it with "
         "its original\n  only if {1} is to keep it, and {2} is no longer used:  {3}",
         table.text(), our_database(target), *rival, keeper_sql(target, table));
  }
}

void MySqlState::become_keeper(Target& target, const TableName& table) const {
  if (table.schema == our_database(target) || keeper_of(target, table) == our_database(target) ||
      target.describe(table) == nullptr)
    return;
  require_keeper(target, table);
  target.run_ddl(std::array{keeper_sql(target, table)});
}

}  // namespace trailkeep::target::mysql
