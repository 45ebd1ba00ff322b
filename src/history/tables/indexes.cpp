#include "indexes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "citus.h"
#include "partitions.h"
#include "seals/sha256.h"
#include "sql_text.h"
#include "trailkeep/base/text.h"
#include "trailkeep/history/catalog.h"

namespace trailkeep::history {
namespace {

using target::Dialect;

constexpr std::string_view kIndexPrefix = "trailkeep_";
constexpr std::string_view kSeqIndex = "(_seq)";
constexpr size_t kMostIndexedColumns = 8;
// A PostgreSQL btree refuses an entry of more than 2,704 bytes. A source's byte can become four.
constexpr uint64_t kLongestBtreeKey = 640;
// Eight of these stay within InnoDB's 3,072 bytes.
constexpr int kMySqlPrefixCharacters = 90;

bool is_string(const ColumnType& type) {
  return type.family == ColumnType::Family::Text || type.family == ColumnType::Family::Bytes;
}

// What follows `ON table`, for each index.
std::vector<std::string> index_bodies(const target::Target& target, const TableSchema& table,
                                      const trail::TableDef& recorded) {
  const bool is_postgres = target.dialect() == Dialect::PostgreSql;
  std::vector<std::string> bodies;
  if (is_postgres) bodies.emplace_back(kSeqIndex);
  std::vector<std::string> parts;
  uint64_t length = 0;
  std::pair<uint64_t, std::string> longest;
  for (const size_t index : key_columns_of(recorded)) {
    if (parts.size() == kMostIndexedColumns) break;
    const trail::ColumnDef& column = recorded.columns[index];
    const std::string name = to_lower(column.name);
    parts.push_back(target.quote(name));
    length += column.length;
    longest = std::max(longest, {column.length, parts.back()});
    if (target.dialect() == Dialect::MySql &&
        is_string(std::ranges::find(table.columns, name, &TargetColumn::name)->type))
      parts.back() += fmt::format("({})", kMySqlPrefixCharacters);
  }
  if (is_postgres && length > kLongestBtreeKey) {
    bodies.push_back(fmt::format("USING hash ({})", longest.second));
    // A btree finds these by their NULL key.
    bodies.emplace_back(fmt::format("(_seq) WHERE {}", kIsMark));
  } else if (!parts.empty()) {
    bodies.push_back(fmt::format("({})", fmt::join(parts, ", ")));
  }
  return bodies;
}

std::vector<std::string> our_indexes(target::Target& target, const TableName& table) {
  const Dialect dialect = target.dialect();
  const char* sql = dialect == Dialect::PostgreSql
                        ? "SELECT indexname FROM pg_indexes WHERE schemaname = ? AND tablename = ?"
                    : dialect == Dialect::MySql
                        ? "SELECT index_name FROM information_schema.statistics "
                          "WHERE table_schema = ? AND table_name = ? AND seq_in_index = 1"
                        : "SELECT name FROM sqlite_schema WHERE type = 'index' AND ? = '' AND tbl_name = ?";
  std::vector<std::string> names;
  for (const OwnedRow& row :
       select_rows(target, sql, std::array{Value::text(table.schema), Value::text(table.name)})) {
    if (row[0].view().starts_with(kIndexPrefix)) names.emplace_back(row[0].view());
  }
  return names;
}

// An index is named after what it is, so its name shows whether it is still the one that is wanted.
bool keep_only(target::Target& target, const TableName& table, const std::string& stored_name,
               const std::vector<std::string>& bodies) {
  std::map<std::string, std::string> missing;
  for (const std::string& body : bodies)
    missing.emplace(std::string(kIndexPrefix) + sha256(stored_name + body).substr(0, 16), body);
  std::vector<std::string> statements;
  for (const std::string& name : our_indexes(target, table)) {
    if (missing.erase(name) > 0) continue;
    statements.push_back(target.dialect() == Dialect::MySql
                             ? fmt::format("DROP INDEX {} ON {}", target.quote(name), target.quote(table))
                             : "DROP INDEX " + target.quote(TableName{table.schema, name}));
  }
  for (const auto& [name, body] : missing) {
    // The planner needs to know that _seq is unique, which a partitioned or distributed table cannot say.
    const bool is_unique =
        body == kSeqIndex && !is_partitioned(target, table) && !is_distributed(target, table);
    statements.push_back(fmt::format("CREATE {}INDEX {} ON {} {}", is_unique ? "UNIQUE " : "", name,
                                     target.quote(table), body));
  }
  target.run_ddl(statements);
  return !statements.empty();
}

}  // namespace

bool ensure_indexes(target::Target& target, const TableSchema& table, const std::string& stored_name,
                    const trail::TableDef& recorded) {
  return keep_only(target, table.name, stored_name, index_bodies(target, table, recorded));
}

void drop_indexes(target::Target& target, const TableName& table) { keep_only(target, table, "", {}); }

}  // namespace trailkeep::history
