// What would refuse a table that we are to create or alter, other than a missing grant.

#include "dialects.h"
#include "postgres/postgres_target.h"

namespace trailkeep::target::postgres {
namespace {

// A table shares its name with a type, and its schema's names with indexes and the like. The server renames
// an array type of its own making by itself.
constexpr const char* kNameTakenBy = R"(
  WITH wanted AS (SELECT n.oid AS schema_id, nspname, ?::name AS name FROM pg_namespace n WHERE nspname = ?)
  SELECT kind, format('ALTER %s %I.%I RENAME TO %I', upper(kind), nspname, name, left(name, 55) || '_renamed')
  FROM wanted, LATERAL (
    SELECT CASE relkind WHEN 'S' THEN 'sequence' WHEN 'm' THEN 'materialized view' WHEN 'c' THEN 'type' ELSE 'index' END
    FROM pg_class WHERE relnamespace = schema_id AND relname = name AND relkind NOT IN ('r', 'p', 'v', 'f')
    UNION SELECT CASE typtype WHEN 'd' THEN 'domain' ELSE 'type' END
    FROM pg_type t WHERE typnamespace = schema_id AND typname = name AND typrelid = 0
      AND NOT EXISTS (SELECT FROM pg_type element WHERE element.oid = t.typelem AND element.typarray = t.oid)
  ) taken (kind))";

// Those that fire in this session, for this command or, given none, for any. A standby takes no DDL at all.
constexpr const char* kEventTriggers = R"(
  SELECT quote_ident(evtname) FROM pg_event_trigger, (SELECT ?::text) wanted (command)
  WHERE evtevent LIKE 'ddl%' AND NOT pg_is_in_recovery() AND (command = '' OR COALESCE(command = ANY (evttags), true))
    AND evtenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END::"char")
  ORDER BY 1)";

// As in "CREATE TABLE".
std::string command_of(const std::string& statement) {
  return statement.substr(0, statement.find(' ', statement.find(' ') + 1));
}

}  // namespace

void PostgresTarget::require_free_name(const TableName& name) {
  if (name.schema.starts_with("pg_")) {
    fail(errors::kTableRefused, "PostgreSQL keeps schemas that start with pg_ to itself: put {} in another",
         name.text());
  }
  for (const auto& [kind, rename] : catalog<2>(kNameTakenBy, {name.name, name.schema})) {
    fail(errors::kTableRefused,
         "the {} {} has the name of a table to create; choose another, or rename it: {}", kind, name.text(),
         rename);
  }
}

// Statements of the kinds that a run sends, on a table with one column. None locks a table that is in use.
std::vector<std::string> PostgresTarget::rehearsal_for(const TableName& name) {
  if (describe(name) != nullptr) {
    return {fmt::format("ALTER TABLE IF EXISTS {} ADD COLUMN id bigint",
                        quote(TableName{name.schema, "trailkeep has no such table"}))};
  }
  // Our own tables have a primary key, and those of history have indexes.
  const TargetColumn id{.name = "id", .type = column_type(TypeId::Int8)};
  std::vector<std::string> statements =
      create_table_sql({name, {id}, is_own(name) ? ColumnList{0} : ColumnList{}});
  if (!is_own(name)) statements.push_back(fmt::format("CREATE INDEX ON {} (id)", quote(name)));
  return statements;
}

// Only running an event trigger shows what it refuses, so this tries the DDL, and rolls it back.
std::optional<std::string> PostgresTarget::refusal_by_event_trigger(const TableName& name) {
  if (catalog<1>(kEventTriggers, {""}).empty()) return std::nullopt;
  const std::vector<std::string> statements = rehearsal_for(name);
  std::string refused;
  command(fmt::format("BEGIN READ WRITE; SET LOCAL lock_timeout = '{}s'", kDdlLockWaitSeconds));
  try {
    for (const std::string& statement : statements) {
      refused = command_of(statement);
      command(statement);
    }
    refused.clear();
  } catch (const Error& error) {
    if (error.is_temporary()) throw;
  }
  command("ROLLBACK");
  if (refused.empty()) return std::nullopt;
  std::string disabling;
  for (const auto& [trigger] : catalog<1>(kEventTriggers, {refused}))
    append_item(disabling, fmt::format("ALTER EVENT TRIGGER {} DISABLE", trigger), "; ");
  if (disabling.empty()) return std::nullopt;
  return fmt::format("an event trigger refuses {} in schema {}; make it let this user through, or: {}",
                     refused, name.schema, disabling);
}

}  // namespace trailkeep::target::postgres
