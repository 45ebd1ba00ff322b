#include "servers/clients.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>

#include <stdexcept>

namespace trailkeep::test {
namespace {

using Rows = std::vector<std::string>;

template <typename T, typename Result>
std::unique_ptr<T, Result (*)(T*)> owned(T* handle, Result (*release)(T*)) {
  return {handle, release};
}

// `data` is null for NULL.
void add_cell(Rows& rows, size_t column, const void* data, size_t size) {
  if (column == 0) {
    rows.emplace_back();
  } else {
    rows.back() += '|';
  }
  rows.back() += data == nullptr ? "NULL" : std::string_view(static_cast<const char*>(data), size);
}

Rows query_postgres(const std::string& url, const std::string& sql) {
  const auto connection = owned(PQconnectdb((url + "?client_encoding=UTF8").c_str()), PQfinish);
  PQclear(
      PQexec(connection.get(), "SET TimeZone = UTC; SET DateStyle = ISO; SET client_min_messages = error"));
  const auto result = owned(PQexec(connection.get(), sql.c_str()), PQclear);
  if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
    throw std::runtime_error(PQerrorMessage(connection.get()));
  Rows rows;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      const bool null = PQgetisnull(result.get(), row, column) != 0;
      add_cell(rows, column, null ? nullptr : PQgetvalue(result.get(), row, column),
               PQgetlength(result.get(), row, column));
    }
  }
  return rows;
}

Rows query_sqlite(const std::string& url, const std::string& sql) {
  sqlite3* handle = nullptr;
  sqlite3_open(url.substr(url.find(':') + 1).c_str(), &handle);
  const auto connection = owned(handle, sqlite3_close);
  sqlite3_busy_timeout(handle, 30'000);
  Rows rows;
  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* next = nullptr;
    if (sqlite3_prepare_v2(handle, rest, -1, &next, &rest) != SQLITE_OK)
      throw std::runtime_error(sqlite3_errmsg(handle));
    if (next == nullptr) break;
    const auto statement = owned(next, sqlite3_finalize);
    for (int status = sqlite3_step(next); status != SQLITE_DONE; status = sqlite3_step(next)) {
      if (status != SQLITE_ROW) throw std::runtime_error(sqlite3_errmsg(handle));
      for (int column = 0; column < sqlite3_column_count(next); ++column) {
        const unsigned char* text = sqlite3_column_text(next, column);
        add_cell(rows, column, text, sqlite3_column_bytes(next, column));
      }
    }
  }
  return rows;
}

Rows query_mysql(const std::string& url, const std::string& sql) {
  const auto connection = owned(mysql_init(nullptr), mysql_close);
  MYSQL* handle = connection.get();
  mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options(handle, MYSQL_INIT_COMMAND,
                "SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,ANSI_QUOTES'");
  const int port = std::stoi(url.substr(url.rfind(':') + 1));
  const std::string database = url.substr(url.rfind('/') + 1);
  if (!mysql_real_connect(handle, "127.0.0.1", "root", "", database.c_str(), port, nullptr,
                          CLIENT_MULTI_STATEMENTS)) {
    throw std::runtime_error(mysql_error(handle));
  }
  Rows rows;
  for (int status = mysql_real_query(handle, sql.data(), sql.size()); status == 0;
       status = mysql_next_result(handle)) {
    const auto result = owned(mysql_store_result(handle), mysql_free_result);
    if (mysql_errno(handle) != 0) break;
    while (char** row = result ? mysql_fetch_row(result.get()) : nullptr) {
      for (size_t column = 0; column < mysql_num_fields(result.get()); ++column) {
        add_cell(rows, column, row[column], mysql_fetch_lengths(result.get())[column]);
      }
    }
  }
  if (mysql_errno(handle) != 0) throw std::runtime_error(mysql_error(handle));
  return rows;
}

}  // namespace

Rows query(Engine engine, const std::string& url, const std::string& sql) {
  if (engine == Engine::Sqlite) return query_sqlite(url, sql);
  return engine == Engine::PostgreSql ? query_postgres(url, sql) : query_mysql(url, sql);
}

}  // namespace trailkeep::test
