#include "simulation/sqlite_file.h"

#include <sqlite3.h>

#include <stdexcept>

namespace trailkeep::test {
namespace {

void insist(bool has_worked, sqlite3* connection) {
  if (!has_worked) throw std::runtime_error(sqlite3_errmsg(connection));
}

void copy_database(sqlite3* from, sqlite3* to) {
  sqlite3_backup* backup = sqlite3_backup_init(to, "main", from, "main");
  const int status = sqlite3_backup_step(backup, -1);
  insist(sqlite3_backup_finish(backup) == SQLITE_OK && status == SQLITE_DONE, to);
}

}  // namespace

void SqliteFile::Release::operator()(sqlite3* connection) const { sqlite3_close(connection); }

void SqliteFile::Release::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

SqliteFile::Connection SqliteFile::open(const std::string& path) {
  // Counting takes a lock at each allocation.
  [[maybe_unused]] static const int counts_no_memory = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* handle = nullptr;
  // One thread uses them all, and copies both ways would take two locks in either order.
  const int status = sqlite3_open_v2(
      path.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(handle);
  insist(status == SQLITE_OK, handle);
  return connection;
}

SqliteFile::SqliteFile(const char* schema) : connection_(open(folder_ / "target.db")) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  for (const char* sql : {"pragma journal_mode = wal", schema})
    insist(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr) == SQLITE_OK, connection_.get());
}

std::vector<std::string> SqliteFile::rows(const std::string& sql) {
  auto& statement = statements_[sql];
  if (!statement) {
    sqlite3_stmt* prepared = nullptr;
    sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr);
    statement.reset(prepared);
  }
  std::vector<std::string> found;
  int status = SQLITE_ERROR;
  while (statement && (status = sqlite3_step(statement.get())) == SQLITE_ROW) {
    std::string& row = found.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement.get()); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement.get(), column));
      row.append(column == 0 ? "" : "|").append(text == nullptr ? "NULL" : text);
    }
  }
  insist(status == SQLITE_DONE ||
             std::string_view(sqlite3_errmsg(connection_.get())).starts_with("no such table"),
         connection_.get());
  return found;
}

void SqliteFile::keep_copy() {
  copy_ = open(":memory:");
  copy_database(connection_.get(), copy_.get());
}

void SqliteFile::go_back_to_copy() { copy_database(copy_.get(), connection_.get()); }

}  // namespace trailkeep::test
