#include "new_partitions.h"

#include <fmt/format.h>

namespace trailkeep::capture {
namespace {

// In the order of storage, where it lies at or near the start.
constexpr const char* kFirstRowSql = R"(
  SET LOCAL statement_timeout = '5s'; SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;
  SELECT {} FROM ONLY {} WHERE xmin = '{}'::xid LIMIT 1)";

}  // namespace

std::string key_text(const trail::TableDef& table, std::span<const Value> row) {
  std::string text = table.name;
  for (size_t i = 0; i < row.size(); ++i) {
    if (table.columns[i].key) text.append(1, '\0').append(row[i].is_present() ? to_text(row[i]) : "");
  }
  return text;
}

void NewPartitions::begin(uint32_t transaction) {
  transaction_ = transaction;
  seen_.clear();
  first_rows_.clear();
}

bool NewPartitions::may_have_lost(const trail::TableDef& table, TableId partition, const std::string& link,
                                  std::span<const Value> row) {
  // A subtransaction has a later number than its transaction. Numbers wrap around.
  const bool is_older =
      link.empty() || static_cast<int32_t>(static_cast<uint32_t>(std::stoul(link)) - transaction_) < 0;
  if (is_older || !seen_.insert(partition).second) return false;
  if (source_.sql.value(fmt::format("SELECT age('{}'::xid) >= 0", link)) != "t") return false;
  source_.await_end_of(transaction_);
  const std::string& key = *first_rows_.insert(key_text(table, row)).first;
  return !is_first_by(std::to_string(transaction_), table, partition, key) &&
         !is_first_by(link, table, partition, key);
}

bool NewPartitions::is_first_by(const std::string& transaction, const trail::TableDef& table,
                                TableId partition, const std::string& key) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const trail::ColumnDef& column : table.columns)
    names.push_back(column.key ? quoted_identifier(column.name) : "NULL");
  const std::string name = source_.sql.value(fmt::format("SELECT {}::regclass", partition));
  // It may be gone, closed to us or locked.
  const auto rows = source_.sql.attempt(fmt::format(kFirstRowSql, fmt::join(names, ", "), name, transaction),
                                        {"22", "3F", "42", "57014"});
  if (!rows || rows->empty()) return false;
  Arena arena;
  std::vector<Value> row(names.size());
  for (size_t i = 0; i < row.size(); ++i) {
    if (table.columns[i].key && !rows->front()[i].empty())
      row[i] = trail_value(table.columns[i], rows->front()[i], arena);
  }
  return key_text(table, row) == key;
}

bool NewPartitions::repeats_first_row(const trail::TableDef& table, std::span<const Value> row) const {
  return first_rows_.contains(key_text(table, row));
}

}  // namespace trailkeep::capture
