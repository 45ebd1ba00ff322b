// Statements and results.

#include <mysqld_error.h>

#include <algorithm>

#include "cells.h"
#include "mysql/mysql_target.h"

namespace trailkeep::target::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;

Family family_of(const MYSQL_FIELD& field) {
  switch (field.type) {
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE: return Family::Float;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP: return Family::Timestamp;
    case MYSQL_TYPE_YEAR:
    case MYSQL_TYPE_JSON: return Family::Text;
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL: return Family::Decimal;
    default: return field.charsetnr == kBinaryCharset ? Family::Bytes : Family::Text;
  }
}

void visit_rows(MYSQL_RES* result, const RowVisitor& visit) {
  const std::span<const MYSQL_FIELD> fields(mysql_fetch_fields(result), mysql_num_fields(result));
  std::vector<std::string> names;
  for (const MYSQL_FIELD& field : fields) names.emplace_back(field.name);
  std::vector<Value> values(fields.size());
  Arena arena;
  while (char** row = mysql_fetch_row(result)) {
    const unsigned long* lengths = mysql_fetch_lengths(result);
    arena.clear();
    for (size_t i = 0; i < fields.size(); ++i) {
      values[i] = row[i] == nullptr ? Value::null() : read_field(fields[i], {row[i], lengths[i]}, arena);
    }
    if (!visit(names, values)) break;
  }
}

}  // namespace

Value read_field(const MYSQL_FIELD& field, std::string_view text, Arena& arena) {
  if (field.type == MYSQL_TYPE_BIT) {
    uint64_t bits = 0;
    for (const unsigned char byte : text) bits = bits << 8 | byte;
    return read_cell({.family = Family::Integer}, std::to_string(bits), arena);
  }
  const Value value = read_cell({.family = family_of(field)}, text, arena);
  if (field.type != MYSQL_TYPE_TIMESTAMP || value.kind() != Value::Kind::DateTime) return value;
  DateTime time = value.as_date_time();
  time.zone = DateTime::Zone::Stated;
  return Value::date_time(time);
}

uint64_t MySqlTarget::execute(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  return run_text(client_.render(sql, values), parameters_of(values.size()), [&](MYSQL_RES* result) {
    if (visit) visit_rows(result, visit);
  });
}

// The user's statements run under XA. Ours ask for a DOUBLE.
uint64_t MySqlTarget::stream(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  if (!in_xa_) return execute(sql, values, visit);
  const std::string text = client_.render(sql, values);
  if (may_give_floats(sql, text)) return stream_in_binary(text, visit);
  return run_text(text, parameters_of(values.size()), [&](MYSQL_RES* result) {
    if (has_float(result)) fail(errors::kTableAltered, "a table that SQLEXEC reads has been altered");
    visit_rows(result, visit);
  });
}

uint64_t MySqlTarget::run_text(const std::string& text, Parameters parameters,
                               const std::function<void(MYSQL_RES*)>& take) {
  const uint64_t changed = client_.send(text, parameters);
  try {
    if (const ResultSet result{mysql_use_result(client_.handle), mysql_free_result}) take(result.get());
  } catch (...) {
    client_.skip_results();
    throw;
  }
  if (mysql_errno(client_.handle) != 0) client_.raise_last_error(parameters);
  // A procedure's later statements may hold values that it has read.
  if (!client_.skip_results()) client_.raise_last_error(Parameters::Some);
  return changed;
}

void MySqlTarget::inspect_statement(std::string_view sql) {
  const NativeStatement statement(mysql_stmt_init(client_.handle), mysql_stmt_close);
  if (!statement) client_.raise_last_error(Parameters::None);
  const int status = mysql_stmt_prepare(statement.get(), sql.data(), sql.size());
  // Other errors may come only of preparing, or of a connection that is read-only. So may a syntax error,
  // where a literal would be allowed and a parameter is not.
  const unsigned number = mysql_stmt_errno(statement.get());
  const bool is_syntax = number == ER_PARSE_ERROR && parse(sql).parameter_count() == 0;
  if (is_syntax || number == ER_NO_SUCH_TABLE || number == ER_BAD_FIELD_ERROR ||
      number == ER_SP_DOES_NOT_EXIST)
    client_.check(statement.get(), status, Parameters::None);
}

}  // namespace trailkeep::target::mysql
