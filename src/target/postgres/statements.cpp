// Statements other than a row's, and their results.

#include "cells.h"
#include "postgres/postgres_target.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::postgres {
namespace {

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

uint64_t PostgresTarget::execute(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) try {
  pipeline_.finish();
  // Only in this way can the text hold several statements.
  if (values.empty() && !visit) return changed_by(connection_.ask(sql.text()).get());
  send_query(numbered(sql), values);
  return visit_results(visit, parameters_of(values.size()));
} catch (const Refusal& error) {
  // For a writer it means a standby, which may yet be promoted.
  if (read_only() && error.is_any_of({"25006"}))
    fail(errors::kReadOnly, "cannot write: the connection is read-only");
  throw;
}

void PostgresTarget::inspect_statement(std::string_view sql) {
  pipeline_.finish();
  const Result result(PQprepare(connection_.handle(), "", numbered(parse(sql)).c_str(), 0, nullptr));
  if (!failed(result)) return;
  const ServerError error(result.get());
  // Other errors may come only of preparing: several statements in one text, or a parameter with no type.
  const bool is_syntax = error.state == "42601" && error.has_position;
  if (is_syntax || error.state.empty() || error.is_any_of({"3F000", "42P01", "42703", "42883"}))
    connection_.raise(error, Parameters::None);
}

uint64_t PostgresTarget::visit_results(const RowVisitor& visit, Parameters parameters) {
  PQsetSingleRowMode(connection_.handle());
  RowReader reader;
  Result result(PQgetResult(connection_.handle()));
  try {
    // The rows that are not wanted must still be read: to cancel the query would abort the transaction.
    for (bool wanted = visit != nullptr; PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE;
         result.reset(PQgetResult(connection_.handle()))) {
      wanted = wanted && reader.visit(result.get(), visit);
    }
  } catch (...) {
    last_word(connection_.handle());
    throw;
  }
  // Outside a transaction, the commit can fail after the statement has succeeded.
  const Result after = last_word(connection_.handle());
  if (failed(result)) connection_.raise(result.get(), parameters);
  if (after && failed(after)) connection_.raise(after.get(), Parameters::Some);
  return changed_by(result.get());
}

}  // namespace trailkeep::target::postgres
