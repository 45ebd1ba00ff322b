// Statements, results, and the choice of a way to write.

#include <soci/postgresql/soci-postgresql.h>

#include <algorithm>

#include "cells.h"
#include "postgres/postgres_target.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::postgres {
namespace {

using Role = Pipeline::Role;

// Fewer rows are quicker one by one in the pipeline, since a set is planned again.
constexpr size_t kFewestForSet = 24;

// A COPY cannot be pipelined, and at a distant server has to make up for its round trips.
size_t fewest_for_copy(std::chrono::microseconds round_trip) {
  using namespace std::chrono_literals;
  constexpr size_t kFewestNearby = 4;
  constexpr auto kNearby = 250us;
  constexpr int kRoundTrips = 3;
  constexpr auto kSavedForEachRow = 5us;
  return kFewestNearby +
         static_cast<size_t>(kRoundTrips * std::max(round_trip - kNearby, 0us) / kSavedForEachRow);
}

soci::postgresql_statement_backend& backend_of(soci::statement& statement) {
  return *static_cast<soci::postgresql_statement_backend*>(statement.get_backend());
}

// Turns results of one row each into values.
class RowReader {
 public:
  bool visit(const PGresult* result, const RowVisitor& visitor) {
    for (auto i = static_cast<int>(names_.size()); i < PQnfields(result); ++i) {
      names_.emplace_back(PQfname(result, i));
      types_.push_back(column_type(static_cast<TypeId>(PQftype(result, i))));
    }
    arena_.clear();
    values_.clear();
    for (int i = 0; i < PQnfields(result); ++i) {
      std::string_view text(PQgetvalue(result, 0, i), PQgetlength(result, 0, i));
      if (types_[i].family == Family::Bytes && !text.empty())
        text = arena_.copy(from_hex(text.substr(2)).value());
      values_.push_back(PQgetisnull(result, 0, i) != 0 ? Value::null() : read_cell(types_[i], text, arena_));
    }
    return visitor(names_, values_);
  }

 private:
  std::vector<std::string> names_;
  std::vector<ColumnType> types_;
  std::vector<Value> values_;
  Arena arena_;
};

}  // namespace

std::string PostgresTarget::new_statement_name() {
  return fmt::format(
      "trailkeep_{}",
      ++static_cast<soci::postgresql_session_backend*>(session_.get_backend())->statementCount_);
}

void PostgresTarget::prepare(Statement& statement, soci::details::statement_type type) {
  pipeline_.finish();
  auto& backend = backend_of(statement.handle);
  statement.handle.prepare("", soci::details::st_one_time_query);
  backend.query_ = statement.row.sql.text(true);
  if (type == soci::details::st_one_time_query) return;
  // SOCI would drop the fields of an error.
  const std::string name = new_statement_name();
  pipeline_.send_prepare(name, backend.query_);
  pipeline_.finish();
  backend.statementName_ = name;
  backend.stType_ = type;
}

void PostgresTarget::bind(Statement& statement, std::span<const Value> values) {
  texts_.assign(values.size(), {});
  nulls_.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    append_input(texts_[i], values[i]);
    nulls_[i] = values[i].is_present() ? soci::i_ok : soci::i_null;
    statement.handle.exchange(soci::use(texts_[i], nulls_[i]));
  }
}

uint64_t PostgresTarget::rows_changed(Statement& statement) {
  return changed_by(backend_of(statement.handle).result_.get_result());
}

void PostgresTarget::raise(Statement& statement, const soci::soci_error& /*error*/) {
  const PGresult* result = backend_of(statement.handle).result_.get_result();
  // For a writer it means a standby, which may yet be promoted.
  if (read_only() && field_of(result, PG_DIAG_SQLSTATE) == "25006")
    fail(errors::kReadOnly, "cannot write: the connection is read-only");
  raise_result(connection_, result, parameters_of(statement.row.sql.parameter_count()));
}

uint64_t PostgresTarget::stream(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  send_query(sql.text(true), values);
  PQsetSingleRowMode(connection_);
  RowReader reader;
  Result result(PQgetResult(connection_));
  try {
    // The rows that are not wanted must still be read: to cancel the query would abort the transaction.
    for (bool wanted = true; PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE;
         result.reset(PQgetResult(connection_))) {
      wanted = wanted && reader.visit(result.get(), visit);
    }
  } catch (...) {
    last_word(connection_);
    throw;
  }
  // Outside a transaction, the commit can fail after the statement has succeeded.
  const Result after = last_word(connection_);
  if (failed(result)) raise_result(connection_, result.get(), parameters_of(values.size()));
  if (after && failed(after)) raise_result(connection_, after.get());
  return changed_by(result.get());
}

// After a failure it is the rollback that restores the role.
void PostgresTarget::in_role_for(const PostgresTable& table, const std::function<void()>& work) {
  if (table.needs_origin_role) control("SET LOCAL session_replication_role = origin");
  work();
  if (table.needs_origin_role) control("SET LOCAL session_replication_role = replica");
}

uint64_t PostgresTarget::write_row(const Table& table, const RowWrite& row) {
  in_role_for(static_cast<const PostgresTable&>(table), [&] { send_row(table, row, {Role::Question}); });
  return changed_by(pipeline_.finish().get());
}

// With more shapes than the cache holds, to prepare each again would take two round trips for every row.
void PostgresTarget::send_row(const Table& table, const RowWrite& row, Pipeline::Expectation expectation) {
  Statement* statement = cached_statement(table, row);
  if (statement == nullptr && !has_room_for_statement()) {
    const RowSql once = row_sql(table, row, dialect());
    once.gather(row, row_parameters_);
    return pipeline_.send_text(once.sql.text(true), row_parameters_, expectation);
  }
  if (statement == nullptr) statement = &statement_for(table, row);
  statement->row.gather(row, row_parameters_);
  pipeline_.send_prepared(backend_of(statement->handle).statementName_, row_parameters_, expectation);
}

void PostgresTarget::write_rows(std::span<const RowWrite> rows) {
  while (!rows.empty()) {
    const PostgresTable& table = touch(*rows[0].table);
    const auto end = std::find_if(rows.begin(), rows.end(), [&](const RowWrite& row) {
      return touch(*row.table).needs_origin_role != table.needs_origin_role;
    });
    in_role_for(table, [&] { send_rows({rows.begin(), end}); });
    rows = {end, rows.end()};
  }
}

void PostgresTarget::send_rows(std::span<const RowWrite> rows) {
  while (!rows.empty()) {
    const PostgresTable& table = touch(*rows[0].table);
    const auto run = rows.first(std::max<size_t>(copyable_rows(table, rows), 1));
    rows = rows.subspan(run.size());
    if (run.size() >= fewest_for_copy(pipeline_.round_trip())) {
      pipeline_.finish();
      copy_rows(connection_, table, run);
      continue;
    }
    for (const RowWrite& row : run)
      send_row(table, row, {Role::Write, finds_row(row.kind) ? &table : nullptr, 1});
  }
}

void PostgresTarget::write_unordered(std::span<const RowWrite> rows) {
  const PostgresTable& table = touch(*rows[0].table);
  if (!finds_row(rows[0].kind) || rows.size() < kFewestForSet || !can_change_as_set(table, rows))
    return write_rows(rows);
  in_role_for(table, [&] { change_as_set(pipeline_, table, rows); });
}

}  // namespace trailkeep::target::postgres
