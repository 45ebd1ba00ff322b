// Statements and results.

#include <algorithm>

#include "cells.h"
#include "mysql/mysql_target.h"

namespace trailkeep::target::mysql {
namespace {

constexpr unsigned kBinaryCharset = 63;

soci::mysql_statement_backend& backend_of(soci::statement& statement) {
  return *static_cast<soci::mysql_statement_backend*>(statement.get_backend());
}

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

void MySqlTarget::prepare(Statement& statement, soci::details::statement_type type) {
  statement.handle.prepare("", type);
}

// SOCI splices values into the text too, but quotes a decimal, which the server may then compare as a double.
void MySqlTarget::bind(Statement& statement, std::span<const Value> values) {
  backend_of(statement.handle).queryChunks_.front() = render(statement.row.sql, values);
}

std::string MySqlTarget::render(const Sql& sql, std::span<const Value> values) const {
  std::string text = sql.piece(0);
  for (size_t i = 0; i < values.size(); ++i) {
    // A blank after two minus signs would make them a comment.
    if (!text.ends_with('-')) text += ' ';
    append_literal(text, sql.type(i), values[i]);
    text.append(" ").append(sql.piece(i + 1));
  }
  check_packet(text.size());
  return text;
}

// The server would drop the connection, and we would try again for ever.
void MySqlTarget::check_packet(size_t bytes) const {
  constexpr size_t kHeaderBytes = 16;
  if (bytes + kHeaderBytes <= max_packet_bytes_) return;
  throw RowError(RowError::Cause::TooLong,
                 fmt::format("the row takes {} bytes, but the server's max_allowed_packet is {}",
                             bytes + kHeaderBytes, max_packet_bytes_));
}

uint64_t MySqlTarget::rows_changed(Statement& statement) {
  // A cached statement should not keep a large value.
  std::string().swap(backend_of(statement.handle).queryChunks_.front());
  const uint64_t changed = mysql_field_count(connection_) == 0 ? mysql_affected_rows(connection_) : 0;
  if (!skip_results()) raise_last_error(true);
  return changed;
}

bool MySqlTarget::skip_results() {
  while (mysql_more_results(connection_) != 0) {
    if (mysql_next_result(connection_) > 0) return false;
    mysql_free_result(mysql_use_result(connection_));
  }
  return true;
}

void MySqlTarget::raise(Statement& statement, const soci::soci_error& /*error*/) {
  raise_last_error(statement.row.sql.parameter_count() > 0);
}

void MySqlTarget::raise_last_error(bool sql_holds_values) {
  raise_error(
      {mysql_errno(connection_), mysql_sqlstate(connection_), mysql_error(connection_), sql_holds_values},
      known_names_);
}

uint64_t MySqlTarget::stream(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  const std::string text = render(sql, values);
  // The user's statements run under XA. Ours ask for a DOUBLE.
  if (in_xa_ && may_give_floats(sql, text)) return stream_in_binary(text, visit);
  if (mysql_real_query(connection_, text.data(), text.size()) != 0) raise_last_error(!values.empty());
  const uint64_t changed = mysql_field_count(connection_) == 0 ? mysql_affected_rows(connection_) : 0;
  try {
    if (const ResultSet result{mysql_use_result(connection_), mysql_free_result}) {
      if (in_xa_ && has_float(result.get()))
        fail(errors::kTableAltered, "a table that SQLEXEC reads has been altered");
      visit_rows(result.get(), visit);
    }
  } catch (...) {
    skip_results();
    throw;
  }
  if (mysql_errno(connection_) != 0 || !skip_results()) raise_last_error(!values.empty());
  return changed;
}

}  // namespace trailkeep::target::mysql
