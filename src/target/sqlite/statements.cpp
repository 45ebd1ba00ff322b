// Statements, results and errors.

#include "sqlite/sqlite_target.h"

namespace trailkeep::target::sqlite {
namespace {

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

// Turns a statement's current row into values.
class ResultReader {
 public:
  explicit ResultReader(sqlite3_stmt* statement) : statement_(statement) {
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const char* declared = sqlite3_column_decltype(statement, i);
      names_.emplace_back(sqlite3_column_name(statement, i));
      types_.push_back(column_type(declared == nullptr ? "" : declared, Typing::Strict));
    }
    row_.resize(names_.size());
  }

  bool visit(const RowVisitor& visitor) {
    arena_.clear();
    for (size_t i = 0; i < row_.size(); ++i)
      row_[i] = read_column(statement_, static_cast<int>(i), types_[i], arena_);
    return visitor(names_, row_);
  }

 private:
  sqlite3_stmt* statement_;
  std::vector<std::string> names_;
  std::vector<ColumnType> types_;
  std::vector<Value> row_;
  Arena arena_;
};

}  // namespace

std::vector<SociValue> SqliteTarget::to_soci(const Sql& sql, std::span<const Value> values) {
  storer_.clear();
  std::vector<SociValue> converted;
  converted.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    converted.push_back(SociValue::of(storer_.stored(sql.type(i), values[i])));
  return converted;
}

// A view's rows are changed by its triggers, whose work only the total shows.
uint64_t SqliteTarget::write_row(const Table& table, const RowWrite& row) {
  const int64_t total_before = sqlite3_total_changes64(connection_);
  const uint64_t changed = SqlTarget::write_row(table, row);
  return table.is_view ? static_cast<uint64_t>(sqlite3_total_changes64(connection_) != total_before)
                       : changed;
}

void SqliteTarget::raise(const soci::soci_error& /*error*/, Parameters parameters) {
  raise_last_error(parameters);
}

void SqliteTarget::raise_last_error(Parameters parameters) {
  const bool ran_with_values = parameters == Parameters::Some;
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

NativeStatement SqliteTarget::prepare(const std::string& text) {
  sqlite3_stmt* first = nullptr;
  const char* rest = nullptr;
  if (sqlite3_prepare_v2(connection_, text.c_str(), -1, &first, &rest) != SQLITE_OK)
    raise_last_error(Parameters::None);
  NativeStatement statement(first);
  if (!statement) fail(errors::kStatementRefused, "the statement is empty");
  if (*rest == '\0') return statement;
  sqlite3_stmt* second = nullptr;
  const bool more =
      sqlite3_prepare_v2(connection_, rest, -1, &second, nullptr) != SQLITE_OK || second != nullptr;
  sqlite3_finalize(second);
  if (more) fail(errors::kStatementRefused, "only one statement can be run at a time");
  return statement;
}

void SqliteTarget::inspect_statement(std::string_view sql) { prepare(std::string(sql)); }

bool SqliteTarget::step(sqlite3_stmt* statement) {
  const int status = sqlite3_step(statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    raise_last_error(parameters_of(sqlite3_bind_parameter_count(statement)));
  return status == SQLITE_ROW;
}

uint64_t SqliteTarget::execute(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  const NativeStatement owner = prepare(sql.text());
  sqlite3_stmt* statement = owner.get();
  storer_.clear();
  for (size_t i = 0; i < values.size(); ++i) {
    if (storer_.bind(statement, static_cast<int>(i + 1), sql.type(i), values[i]) != SQLITE_OK)
      raise_last_error(Parameters::Some);
  }
  const int64_t total_before = sqlite3_total_changes64(connection_);
  const bool may_write = sqlite3_stmt_readonly(statement) == 0;
  std::optional<ResultReader> reader;
  for (bool is_wanted = visit != nullptr; step(statement);) {
    if (!is_wanted) continue;
    if (!reader) reader.emplace(statement);
    is_wanted = reader->visit(visit);
    if (!is_wanted && !may_write) break;
  }
  // SQLite's count is that of the last statement that could change rows.
  return sqlite3_total_changes64(connection_) == total_before ? 0 : sqlite3_changes64(connection_);
}

}  // namespace trailkeep::target::sqlite
