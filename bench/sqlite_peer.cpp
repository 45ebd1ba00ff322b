// Writes the workload of bench_workload to SQLite with nothing but prepared statements, as durably as
// trailkeep.
//
//   bench_sqlite_peer DATABASE CHANGES.tsv history|replica

#include <sqlite3.h>

#include <array>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

constexpr size_t kChangesPerCommit = 100'000;
constexpr size_t kOperationField = 8;
constexpr std::array kIsInteger = {true,  true,  true,  false, false, false,
                                   false, false, false, false, true,  false};

using Fields = std::array<std::string_view, kIsInteger.size()>;

class Database {
 public:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  explicit Database(const char* path) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(path, &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    expect(status, SQLITE_OK);
    run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16384");
  }

  void run(const char* sql) {
    expect(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr), SQLITE_OK);
  }

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    expect(sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr), SQLITE_OK);
    return {statement, sqlite3_finalize};
  }

  // Binds as many of the fields as the statement takes.
  void run(sqlite3_stmt* statement, const Fields& fields) {
    for (int i = 0, count = sqlite3_bind_parameter_count(statement); i < count; ++i) {
      const std::string_view field = fields[static_cast<size_t>(i)];
      int64_t number = 0;
      if (kIsInteger[static_cast<size_t>(i)]) {
        std::from_chars(field.begin(), field.end(), number);
        sqlite3_bind_int64(statement, i + 1, number);
      } else {
        sqlite3_bind_text(statement, i + 1, field.data(), static_cast<int>(field.size()), SQLITE_STATIC);
      }
    }
    expect(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_reset(statement);
  }

 private:
  void expect(int status, int wanted) const {
    if (status != wanted) throw std::runtime_error(sqlite3_errmsg(connection_.get()));
  }

  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> connection_{nullptr, sqlite3_close};
};

Fields split(std::string_view line) {
  Fields fields;
  for (std::string_view& field : fields) {
    field = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(field.size() + 1, line.size()));
  }
  return fields;
}

void load(Database& database, std::istream& changes, bool is_history) {
  const auto log = database.prepare("INSERT INTO orders_log VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  const auto insert = database.prepare("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  const auto update = database.prepare(
      "UPDATE orders SET (customer, quantity, total, status, note, created_at, updated_at) = "
      "(?2, ?3, ?4, ?5, ?6, ?7, ?8) WHERE id = ?1");
  const auto remove = database.prepare("DELETE FROM orders WHERE id = ?");
  database.run("BEGIN");
  size_t count = 0;
  for (std::string line; std::getline(changes, line);) {
    const Fields fields = split(line);
    const std::string_view operation = fields[kOperationField];
    const auto& statement = is_history              ? log
                            : operation == "INSERT" ? insert
                            : operation == "DELETE" ? remove
                                                    : update;
    database.run(statement.get(), fields);
    if (++count % kChangesPerCommit == 0) database.run("COMMIT; BEGIN");
  }
  database.run("COMMIT");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: bench_sqlite_peer DATABASE CHANGES.tsv history|replica");
  Database database(argv[1]);
  std::ifstream changes(argv[2]);
  if (!changes) throw std::runtime_error("cannot read the changes");
  load(database, changes, std::string_view(argv[3]) == "history");
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputc('\n', stderr);
  return 1;
}
