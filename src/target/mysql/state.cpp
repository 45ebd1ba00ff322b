// The plainer parts of MySqlState: literals, limits and the indexes of history tables.

#include <fmt/core.h>

#include <algorithm>

#include "mysql_state.h"
#include "sql.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::target::mysql {

std::string MySqlState::literal(std::string_view text) const {
  std::string sql = "'";
  for (const char byte : text) sql.append(byte == '\'' || byte == '\\' ? 2 : 1, byte);
  return sql + "'";
}

std::string MySqlState::first_rows_sql(std::string_view query, uint64_t count) const {
  return fmt::format("{} LIMIT {}", query, count);
}

void MySqlState::create_table(Target& target, const TableSchema& table, const Division& /*division*/) const {
  ensure_table(target, table);
}

void MySqlState::lock_for_reading(Target& target, const TableName& table) const {
  target.run(fmt::format("SELECT 1 FROM {} LIMIT 0", target.quote(table)));
}

std::vector<StateDialect::Index> MySqlState::wanted_indexes(Target& target, const TableSchema& table,
                                                            std::span<const KeyColumn> key) const {
  // Eight of these stay within InnoDB's 3,072 bytes.
  constexpr int kPrefixCharacters = 90;
  if (key.empty()) return {};
  std::string columns;
  for (const KeyColumn& column : key) {
    append_item(columns, target.quote(column.name));
    const auto family = std::ranges::find(table.columns, column.name, &TargetColumn::name)->type.family;
    if (family == ColumnType::Family::Text || family == ColumnType::Family::Bytes)
      columns += fmt::format("({})", kPrefixCharacters);
  }
  return {{"(" + columns + ")"}};
}

std::string_view MySqlState::index_names_sql() const {
  return "SELECT index_name FROM information_schema.statistics "
         "WHERE table_schema = ? AND table_name = ? AND seq_in_index = 1";
}

std::string MySqlState::drop_index_sql(const Target& target, const TableName& table,
                                       const std::string& index) const {
  return fmt::format("DROP INDEX {} ON {}", target.quote(index), target.quote(table));
}

std::string MySqlState::rows_at_seqs_sql(std::string_view seqs) const {
  return fmt::format("JOIN ({}) wanted ON h._seq = wanted.seq ORDER BY h._seq", seqs);
}

const StateDialect& state_sql() {
  static const MySqlState kDialect;
  return kDialect;
}

}  // namespace trailkeep::target::mysql
