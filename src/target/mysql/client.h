#pragma once

#include <mysql.h>

#include <memory>
#include <span>
#include <string>

#include "mysql/errors.h"
#include "sql.h"

namespace trailkeep::target::mysql {

using ResultSet = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;
using NativeStatement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

// The client library's side of the SOCI session. Each call throws our error for the server's.
struct Client {
  // The statement with its values as literals.
  std::string render(const Sql& sql, std::span<const Value> values) const;
  // Sends a statement, whose results the caller reads. Returns the rows changed.
  uint64_t send(const std::string& text, Parameters parameters) const;
  // Reads the results that follow the current one. False if one is an error.
  bool skip_results() const;
  NativeStatement prepare(const std::string& text) const;

  // A RowError if a statement of this size is too large for the server.
  void check_packet(size_t bytes) const;
  void check(MYSQL_STMT* statement, int status, Parameters parameters = Parameters::Some) const;
  [[noreturn]] void raise_last_error(Parameters parameters) const;

  MYSQL* handle = nullptr;
  bool is_mariadb = false;
  size_t max_packet_bytes = 1 << 20;
  KnownNames known_names;
};

}  // namespace trailkeep::target::mysql
