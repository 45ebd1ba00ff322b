// Statements, results and errors.

#include "sqlite/sqlite_target.h"

namespace trailkeep::target::sqlite {
namespace {

sqlite3_stmt* native_of(soci::statement& statement) {
  return static_cast<soci::sqlite3_statement_backend*>(statement.get_backend())->stmt_;
}

// Empty for an error that is not known to be the row's fault.
std::optional<RowError::Cause> cause_of_constraint(int code) {
  switch (code) {
    case SQLITE_CONSTRAINT_PRIMARYKEY:
    case SQLITE_CONSTRAINT_ROWID:
    case SQLITE_CONSTRAINT_UNIQUE: return RowError::Cause::Duplicate;
    case SQLITE_CONSTRAINT_NOTNULL: return RowError::Cause::NotNull;
    case SQLITE_CONSTRAINT_DATATYPE: return RowError::Cause::BadValue;
    case SQLITE_CONSTRAINT:
    case SQLITE_CONSTRAINT_CHECK:
    case SQLITE_CONSTRAINT_FOREIGNKEY:
    case SQLITE_CONSTRAINT_TRIGGER: return RowError::Cause::Rejected;
    default: return std::nullopt;
  }
}

// SQLite has one code for all of these, and its messages are never translated.
bool is_about_a_value(std::string_view message) {
  return message == "malformed JSON" || message == "integer overflow";
}

bool is_about_the_schema(std::string_view message) {
  return message.starts_with("no such ") || message.starts_with("foreign key mismatch");
}

}  // namespace

void SqliteTarget::prepare(Statement& statement, soci::details::statement_type type) {
  const std::string text = statement.row.sql.text();
  statement.handle.prepare(text, type);
  sqlite3_stmt* native = native_of(statement.handle);
  if (native == nullptr) fail(errors::kStatementRefused, "the statement is empty");
  // SOCI would run the first statement and ignore the rest.
  sqlite3_stmt* second = nullptr;
  const int status =
      sqlite3_prepare_v2(connection_, text.c_str() + std::strlen(sqlite3_sql(native)), -1, &second, nullptr);
  const bool more = status != SQLITE_OK || second != nullptr;
  sqlite3_finalize(second);
  if (more) fail(errors::kStatementRefused, "only one statement can be run at a time");
}

// SOCI fixes each parameter's type, but here every value has its own.
void SqliteTarget::bind(Statement& statement, std::span<const Value> values) {
  sqlite3_stmt* native = native_of(statement.handle);
  sqlite3_reset(native);
  binder_.clear();
  for (size_t i = 0; i < values.size(); ++i) {
    if (binder_.bind(native, static_cast<int>(i + 1), statement.row.sql.type(i), values[i]) != SQLITE_OK)
      raise_last_error(true);
  }
  changes_before_ = sqlite3_total_changes64(connection_);
}

// SQLite's count is that of the last statement that could change rows.
uint64_t SqliteTarget::rows_changed(Statement& statement) {
  sqlite3_stmt* native = native_of(statement.handle);
  // SOCI stops at the first row of a result.
  while (sqlite3_stmt_busy(native) != 0) step(native);
  return sqlite3_total_changes64(connection_) == changes_before_ ? 0 : sqlite3_changes64(connection_);
}

void SqliteTarget::raise(Statement& statement, const soci::soci_error& /*error*/) {
  raise_last_error(native_of(statement.handle) != nullptr && statement.row.sql.parameter_count() > 0);
}

void SqliteTarget::raise_last_error(bool ran_with_values) {
  const int code = sqlite3_extended_errcode(connection_);
  const std::string native = std::to_string(code);
  const std::string words = sqlite3_errmsg(connection_);
  cancelled_ = false;
  if (code == SQLITE_READONLY_DIRECTORY) {
    fail(errors::kReadOnly,
         "{}: its folder is read-only for this user, and SQLite keeps files there even to read{}", path_,
         read_only() ? "; copy it to another folder" : "");
  }
  // But for a trigger's own, these messages are made of the catalog's names.
  if (const auto cause = cause_of_constraint(code))
    throw RowError(*cause, code == SQLITE_CONSTRAINT_TRIGGER ? "a trigger refuses the row" : words, native);
  switch (code & 0xff) {
    case SQLITE_TOOBIG: throw RowError(RowError::Cause::TooLong, "a value is too long", native);
    case SQLITE_MISMATCH: throw RowError(RowError::Cause::BadValue, "a rowid must be an integer", native);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_NOMEM:
    case SQLITE_INTERRUPT:
    case SQLITE_IOERR:
    case SQLITE_FULL:
    case SQLITE_PROTOCOL:
    case SQLITE_SCHEMA: fail(errors::kTargetUnavailable, "{}: {}", path_, sqlite3_errstr(code));
    case SQLITE_ERROR:
      if (ran_with_values && is_about_a_value(words))
        throw RowError(RowError::Cause::Rejected, "an expression fails on the row: " + words, native);
      // A function's message may quote its argument.
      if (ran_with_values && !is_about_the_schema(words))
        fail(errors::kStatementRefused, "{}: an expression in the statement or in a trigger fails (error {})",
             path_, native);
      [[fallthrough]];
    default: fail(errors::kStatementRefused, "{}: {}", path_, words);
  }
}

bool SqliteTarget::step(sqlite3_stmt* statement) {
  const int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    raise_last_error(sqlite3_bind_parameter_count(statement) > 0);
  return status == SQLITE_ROW;
}

uint64_t SqliteTarget::stream(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  Statement statement(session_, {sql});
  open(statement, soci::details::st_one_time_query);
  bind(statement, values);
  sqlite3_stmt* native = native_of(statement.handle);
  std::vector<std::string> names;
  std::vector<ColumnType> types;
  for (int i = 0; i < sqlite3_column_count(native); ++i) {
    const char* declared = sqlite3_column_decltype(native, i);
    names.emplace_back(sqlite3_column_name(native, i));
    types.push_back(column_type(declared == nullptr ? "" : declared, true));
  }
  std::vector<Value> row(names.size());
  Arena arena;
  while (step(native)) {
    arena.clear();
    for (size_t i = 0; i < row.size(); ++i)
      row[i] = read_column(native, static_cast<int>(i), types[i], arena);
    if (!visit(names, row)) break;
  }
  if (sqlite3_stmt_readonly(native) != 0) return 0;
  return rows_changed(statement);
}

// A view's rows are changed by its triggers, whose work only the total shows.
uint64_t SqliteTarget::write_row(const Table& table, const RowWrite& row) {
  const uint64_t changed = SqlTarget::write_row(table, row);
  return table.is_view ? static_cast<uint64_t>(sqlite3_total_changes64(connection_) != changes_before_)
                       : changed;
}

void SqliteTarget::write_rows(std::span<const RowWrite> rows) {
  for (const RowWrite& row : rows) {
    const Table& table = touch(*row.table);
    if (table.is_view) {
      SqlTarget::write_rows({&row, 1});
      continue;
    }
    Statement& statement = statement_for(table, row);
    statement.row.gather(row, values_);
    bind(statement, values_);
    step(native_of(statement.handle));
    if (finds_row(row.kind)) expect_rows(table, 1, sqlite3_changes64(connection_));
  }
}

}  // namespace trailkeep::target::sqlite
