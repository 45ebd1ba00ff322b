// Queries, the callers' own statements, and stored routines.

#include "cells.h"
#include "sql_target.h"

namespace trailkeep::target {
namespace {

// Where the column knows more than a result's metadata does.
Value as_column_gives(const ColumnType& type, Value value) {
  if (type.family == Family::Float && type.bits == 32 && value.kind() == Value::Kind::Float) {
    return Value::single(value.as_real());
  }
  if (type.family != Family::TimestampTz || type.keeps_offset || value.kind() != Value::Kind::DateTime)
    return value;
  DateTime time = value.as_date_time();
  time.zone = DateTime::Zone::Stated;
  return Value::date_time(time);
}

}  // namespace

void SqlTarget::fetch_each(std::string_view sql, std::initializer_list<std::string_view> parameters,
                           std::span<std::string> row, const std::function<void()>& take) {
  std::vector<Value> values;
  for (const std::string_view parameter : parameters) values.push_back(Value::text(parameter));
  execute_watched(parse(sql), values,
                  [&](std::span<const std::string> /*names*/, std::span<const Value> cells) {
                    for (size_t i = 0; i < row.size(); ++i) row[i] = to_text(cells[i]);
                    take();
                    return true;
                  });
}

std::string SqlTarget::query_value(std::string_view sql, std::initializer_list<std::string_view> parameters) {
  const auto rows = query<1>(sql, parameters);
  return rows.empty() ? "" : rows[0][0];
}

void SqlTarget::find_rows(const TableSchema& table, const ColumnList& key, std::span<const Value> key_values,
                          const RowVisitor& visit) {
  const RowSql find = find_sql(table_of(table), key, key_values.data());
  std::vector<Value> parameters;
  find.gather({.key_values = key_values.data()}, parameters);
  std::vector<Value> values(table.columns.size());
  guarded([&] {
    stream_watched(find.sql, parameters, [&](std::span<const std::string> names, std::span<const Value> row) {
      for (size_t i = 0; i < values.size(); ++i) values[i] = as_column_gives(table.columns[i].type, row[i]);
      return visit(names, values);
    });
  });
}

uint64_t SqlTarget::run(std::string_view sql, std::span<const Value> parameters, const RowVisitor& visit) {
  const Sql parsed = parse(sql);
  if (parsed.parameter_count() != parameters.size()) {
    fail(errors::kStatementRefused, "the statement has {} parameters but was given {}",
         parsed.parameter_count(), parameters.size());
  }
  uint64_t changed = 0;
  guarded(
      [&] { changed = visit ? stream_watched(parsed, parameters, visit) : execute(parsed, parameters, {}); });
  return changed;
}

void SqlTarget::call(const TableName& routine, std::span<const std::string> names,
                     std::span<const Value> parameters, const RowVisitor& visit) {
  const TableName name = qualify(routine);
  std::vector<Routine>& candidates = routines_[name];
  if (candidates.empty()) guarded([&] { candidates = read_routines(name); });
  const Routine& chosen = choose_routine(candidates, name, names);
  invoke(chosen, chosen.arrange(names, parameters), visit);
}

}  // namespace trailkeep::target
