#include <algorithm>

#include "cells.h"
#include "sql_target.h"

namespace trailkeep::target {
namespace {

// Each costs the server a plan. Three shapes for each of 300 tables fit.
constexpr size_t kMaxCachedStatements = 1024;
// A statement is stale once so many rows have been written without it.
constexpr uint64_t kUsesUntilStale = 100'000;
constexpr auto kLastUse = [](const auto& entry) { return entry.second.last_use; };

// Where the column knows more than a result's metadata does.
Value as_column_gives(const ColumnType& type, Value value) {
  if (type.family == Family::Float && type.bits == 32 && value.kind() == Value::Kind::Float) {
    return Value::real(value.as_real(), true);
  }
  if (type.family != Family::TimestampTz || type.keeps_offset || value.kind() != Value::Kind::DateTime)
    return value;
  DateTime time = value.as_date_time();
  time.zone = DateTime::Zone::Stated;
  return Value::date_time(time);
}

}  // namespace

void SqlTarget::open(Statement& statement, soci::details::statement_type type) {
  try {
    statement.handle.alloc();
    prepare(statement, type);
  } catch (const soci::soci_error& error) {
    raise(statement, error);
  }
}

bool SqlTarget::execute(Statement& statement, std::span<const Value> values) {
  const SilenceWatch::Wait waiting(silence_);
  try {
    bind(statement, values);
    statement.handle.define_and_bind();
    return statement.handle.execute(true);
  } catch (const soci::soci_error& error) {
    raise(statement, error);
    throw;
  }
}

uint64_t SqlTarget::command(const Sql& sql, std::span<const Value> values) {
  Statement statement(session_, {sql});
  open(statement, soci::details::st_one_time_query);
  execute(statement, values);
  return rows_changed(statement);
}

void SqlTarget::fetch_each(std::string_view sql, std::initializer_list<std::string_view> parameters,
                           std::span<std::string> row, const std::function<void()>& take) {
  std::vector<Value> values;
  for (const std::string_view parameter : parameters) values.push_back(Value::text(parameter));
  std::vector<soci::indicator> nulls(row.size());
  Statement statement(session_, {Sql::parse(sql, dialect())});
  open(statement, soci::details::st_one_time_query);
  for (size_t i = 0; i < row.size(); ++i) statement.handle.exchange(soci::into(row[i], nulls[i]));
  try {
    for (bool more = execute(statement, values); more; more = statement.handle.fetch()) {
      take();
      for (std::string& cell : row) cell.clear();
    }
  } catch (const soci::soci_error& error) {
    raise(statement, error);
  }
}

std::string SqlTarget::query_value(std::string_view sql, std::initializer_list<std::string_view> parameters) {
  const auto rows = query<1>(sql, parameters);
  return rows.empty() ? "" : rows[0][0];
}

SqlTarget::Statement* SqlTarget::cached_statement(const Table& table, const RowWrite& row) {
  shape_of(table, row, shape_);
  const auto found = statements_.find(shape_);
  if (found == statements_.end()) return nullptr;
  found->second.last_use = ++uses_;
  return &found->second;
}

bool SqlTarget::has_room_for_statement() {
  if (statements_.size() < kMaxCachedStatements) return true;
  if (++uses_ < full_until_use_) return false;
  full_until_use_ = kLastUse(*std::ranges::min_element(statements_, {}, kLastUse)) + kUsesUntilStale;
  return uses_ >= full_until_use_;
}

SqlTarget::Statement& SqlTarget::statement_for(const Table& table, const RowWrite& row) {
  if (Statement* cached = cached_statement(table, row)) return *cached;
  if (statements_.size() == kMaxCachedStatements) {
    settle();
    statements_.erase(std::ranges::min_element(statements_, {}, kLastUse));
  }
  Statement& statement =
      statements_.try_emplace(shape_, session_, row_sql(table, row, dialect())).first->second;
  try {
    open(statement, soci::details::st_repeatable_query);
  } catch (...) {
    statements_.erase(shape_);
    throw;
  }
  statement.last_use = ++uses_;
  return statement;
}

uint64_t SqlTarget::write_row(const Table& table, const RowWrite& row) {
  Statement& statement = statement_for(table, row);
  statement.row.gather(row, parameters_);
  statement.handle.bind_clean_up();
  execute(statement, parameters_);
  return rows_changed(statement);
}

void SqlTarget::write_rows(std::span<const RowWrite> rows) {
  for (const RowWrite& row : rows) {
    const uint64_t changed = write_row(touch(*row.table), row);
    if (finds_row(row.kind)) expect_rows(*row.table, 1, changed);
  }
}

bool SqlTarget::write(const RowWrite& row) {
  bool found = true;
  guarded([&] {
    // Every commit writes the checkpoint, and nobody else alters its table: that check is not worth its time.
    const Table& table = table_of(*row.table);
    const uint64_t changed = write_row(table.is_own ? table : touch(table), row);
    if (!finds_row(row.kind)) return;
    found = changed > 0;
    if (found) expect_rows(table, 1, changed);
  });
  return found;
}

void SqlTarget::write_in_order(std::span<const RowWrite> rows) {
  write_together([&] { write_rows(rows); });
}

void SqlTarget::write_set(std::span<const RowWrite> rows) {
  if (rows.empty()) return;
  write_together([&] { write_unordered(rows); });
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
  const Sql parsed = Sql::parse(sql, dialect());
  if (parsed.parameter_count() != parameters.size()) {
    fail(errors::kStatementRefused, "the statement has {} parameters but was given {}",
         parsed.parameter_count(), parameters.size());
  }
  uint64_t changed = 0;
  guarded([&] { changed = visit ? stream_watched(parsed, parameters, visit) : command(parsed, parameters); });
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
