// Updates and deletes as a join of the table with arrays, one for each column.

#include <fmt/core.h>

#include <algorithm>

#include "cells.h"
#include "postgres/binary.h"
#include "postgres/bulk.h"
#include "row_sql.h"

namespace trailkeep::target::postgres {
namespace {

// One statement's share. The server works on it while the next is encoded.
constexpr size_t kSetRows = 4096;
constexpr size_t kSetBytes = 1 << 20;
// The arrays form a select list, which the server limits to 1664 entries.
constexpr size_t kMaxArrays = 1600;

// Setting an integer key to itself is wasted work. Other types have several ways to write one value.
bool is_worth_setting(const Table& table, const RowKey& key, size_t column) {
  return table.columns[column].type.family != Family::Integer ||
         std::find(key.columns.begin(), key.columns.end(), column) == key.columns.end();
}

size_t rows_of_one_statement(const Table& table, std::span<const RowWrite> rows) {
  const auto bytes_of = [](std::span<const Value> values) {
    size_t bytes = 0;
    for (const Value& value : values) bytes += 8 + (value.has_view() ? value.view().size() : 0);
    return bytes;
  };
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(rows.size(), kSetRows) && bytes < kSetBytes; ++count) {
    const RowWrite& row = rows[count];
    bytes += bytes_of({row.key_values, row.key->columns.size()});
    if (row.kind == RowWrite::Kind::Update) bytes += bytes_of({row.values, table.columns.size()});
  }
  return count;
}

class SetStatement {
 public:
  SetStatement(const PostgresTable& table, std::span<const RowWrite> rows) : table_(table), rows_(rows) {}

  void send(Pipeline& pipeline) {
    const std::string condition = key_condition();
    const std::string head = rows_[0].kind == RowWrite::Kind::Delete
                                 ? fmt::format("DELETE FROM {} t USING", table_.quoted)
                                 : fmt::format("UPDATE {} t SET {} FROM", table_.quoted, assignments());
    std::vector<std::string_view> parameters;
    for (size_t i = 0; i < starts_.size(); ++i) {
      const size_t end = i + 1 < starts_.size() ? starts_[i + 1] : arrays_.size();
      parameters.push_back(arrays_.bytes().substr(starts_[i], end - starts_[i]));
    }
    pipeline.send_binary(fmt::format("{} (SELECT {}) u WHERE {}", head, select_list_, condition), parameters,
                         {Pipeline::Role::Write, &table_, rows_.size()});
  }

 private:
  // `= ANY` can use an index but no hash or merge join. With sequential scans off, that leaves the planner
  // one plan, a look-up for each row, however small its statistics make the table seem.
  std::string key_condition() {
    std::string condition;
    const ColumnList& key = rows_[0].key->columns;
    for (size_t i = 0; i < key.size(); ++i) {
      const std::string value =
          add_array(table_.types[key[i]], [i](const RowWrite& row) { return row.key_values[i]; });
      append_item(condition, fmt::format("t.{} = ANY (ARRAY[{}])", table_.sql[key[i]].name, value), " AND ");
    }
    return condition;
  }

  // A column that only some rows carry gets a second array that says which, so one statement serves all
  // shapes.
  std::string assignments() {
    std::string list;
    for (size_t i = 0; i < table_.columns.size(); ++i) {
      const auto carries = [i](const RowWrite& row) { return !row.values[i].is_absent(); };
      if (!is_worth_setting(table_, *rows_[0].key, i) || std::none_of(rows_.begin(), rows_.end(), carries))
        continue;
      const std::string& name = table_.sql[i].name;
      std::string value = add_array(table_.types[i], [i](const RowWrite& row) { return row.values[i]; });
      if (!std::all_of(rows_.begin(), rows_.end(), carries)) {
        const std::string carried = add_array(
            {TypeId::Bool, "boolean"}, [&](const RowWrite& row) { return Value::integer(carries(row)); });
        value = fmt::format("CASE WHEN {} THEN {} ELSE t.{} END", carried, value, name);
      }
      append_item(list, fmt::format("{} = {}", name, value));
    }
    return list.empty() ? fmt::format("{0} = t.{0}", table_.sql[updatable_column(table_)].name) : list;
  }

  // Returns the expression for an element.
  template <typename ValueOf>
  std::string add_array(const PostgresTable::BaseType& type, ValueOf value_of) {
    const bool binary = has_binary_form(type.id);
    const TypeId sent = binary ? type.id : TypeId::Text;
    starts_.push_back(arrays_.size());
    // One dimension, which may hold NULLs and starts at 1.
    for (const size_t word : {size_t{1}, size_t{1}, static_cast<size_t>(sent), rows_.size(), size_t{1}}) {
      arrays_.put32(static_cast<uint32_t>(word));
    }
    for (const RowWrite& row : rows_) arrays_.put_field(sent, value_of(row));
    const size_t number = starts_.size();
    append_item(select_list_,
                fmt::format("pg_catalog.unnest(${0}::{1}[]) c{0}", number, binary ? type.name : "text"));
    return fmt::format("u.c{}::{}", number, type.name);
  }

  const PostgresTable& table_;
  std::span<const RowWrite> rows_;
  BinaryBuffer arrays_;
  std::vector<size_t> starts_;
  std::string select_list_;
};

}  // namespace

bool can_change_as_set(const PostgresTable& table, std::span<const RowWrite> rows) {
  const RowKey& key = *rows[0].key;
  const auto is_plain = [&](uint16_t column) { return has_binary_form(table.types[column].id); };
  if (!std::all_of(key.columns.begin(), key.columns.end(), is_plain)) return false;
  if (rows[0].kind == RowWrite::Kind::Delete) return true;
  if (table.columns.size() * 2 + key.columns.size() > kMaxArrays) return false;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!is_worth_setting(table, key, i)) continue;
    const auto carries = [i](const RowWrite& row) { return !row.values[i].is_absent(); };
    if (table.sql[i].insert_only && std::any_of(rows.begin(), rows.end(), carries)) return false;
  }
  const size_t updatable = updatable_column(table);
  return !table.sql[updatable].insert_only && !table.columns[updatable].generated;
}

void change_as_set(Pipeline& pipeline, const PostgresTable& table, std::span<const RowWrite> rows) {
  while (!rows.empty()) {
    const size_t count = rows_of_one_statement(table, rows);
    SetStatement(table, rows.first(count)).send(pipeline);
    rows = rows.subspan(count);
  }
}

}  // namespace trailkeep::target::postgres
