#include "mysql/client.h"

#include "mysql/types.h"
#include "trailkeep/base/error.h"

namespace trailkeep::target::mysql {

std::string Client::render(const Sql& sql, std::span<const Value> values) const {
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

uint64_t Client::send(const std::string& text, Parameters parameters) const {
  if (mysql_real_query(handle, text.data(), text.size()) != 0) raise_last_error(parameters);
  return mysql_field_count(handle) == 0 ? mysql_affected_rows(handle) : 0;
}

bool Client::skip_results() const {
  while (mysql_more_results(handle) != 0) {
    if (mysql_next_result(handle) > 0) return false;
    mysql_free_result(mysql_use_result(handle));
  }
  return true;
}

NativeStatement Client::prepare(const std::string& text) const {
  NativeStatement statement(mysql_stmt_init(handle), mysql_stmt_close);
  check(statement.get(), mysql_stmt_prepare(statement.get(), text.data(), text.size()));
  return statement;
}

// The server would drop the connection, and we would try again for ever.
void Client::check_packet(size_t bytes) const {
  constexpr size_t kHeaderBytes = 16;
  if (bytes + kHeaderBytes <= max_packet_bytes) return;
  throw RowError(RowError::Cause::TooLong,
                 fmt::format("the row takes {} bytes, but the server's max_allowed_packet is {}",
                             bytes + kHeaderBytes, max_packet_bytes));
}

void Client::check(MYSQL_STMT* statement, int status, Parameters parameters) const {
  if (status == 0) return;
  raise_error(
      {mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement), mysql_stmt_error(statement), parameters},
      known_names);
}

void Client::raise_last_error(Parameters parameters) const {
  raise_error({mysql_errno(handle), mysql_sqlstate(handle), mysql_error(handle), parameters}, known_names);
}

}  // namespace trailkeep::target::mysql
