#include "servers/server.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <stdexcept>

#include "support/process.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

const char* script_name_of(Engine engine) {
  if (engine == Engine::Sqlite) throw std::logic_error("SQLite has no server");
  if (engine == Engine::PostgreSql) return "postgres";
  return mysql_is_mariadb() ? "mariadb" : "mysql";
}

// They save time and disk. PostgreSQL keeps its fsync, without which no trail is purged.
std::vector<std::string> quick_settings(Engine engine) {
  if (engine == Engine::PostgreSql) return {};
  if (mysql_is_mariadb())
    return {"innodb_log_file_size=16M", "innodb_flush_method=nosync", "debug_no_sync=1"};
  return {"innodb_redo_log_capacity=64M", "innodb_flush_method=nosync", "sync_binlog=0"};
}

// A detached shell that waits for its input to end, which happens however this program ends.
FILE* start_undertaker(Engine engine, const std::string& folder) {
  const std::string command = fmt::format(
      R"(exec setsid --fork sh -c 'cat; "$0" crash "$1" "$2"; rm -rf "$2"' {} {} {} >/dev/null 2>&1)",
      shell_word(source_path("scripts/server")), script_name_of(engine), shell_word(folder));
  return popen(command.c_str(), "we");
}

}  // namespace

bool mysql_is_mariadb() { return std::getenv("MYSQL_BIN") == nullptr; }

std::ostream& operator<<(std::ostream& out, Engine engine) {
  return out << std::array{"PostgreSql", "Sqlite", "MySql"}.at(static_cast<size_t>(engine));
}

Server::Server(Engine engine, const std::vector<std::string>& settings)
    : engine_(engine), undertaker_(start_undertaker(engine, folder_.path()), pclose) {
  std::vector<std::string> all = quick_settings(engine);
  all.insert(all.end(), settings.begin(), settings.end());
  url_ = trim(control("start", all));
}

Server::~Server() {
  try {
    crash();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

std::string Server::control(const std::string& action, const std::vector<std::string>& settings) const {
  std::vector<std::string> command = {source_path("scripts/server"), action, script_name_of(engine_),
                                      folder_.path()};
  command.insert(command.end(), settings.begin(), settings.end());
  const Outcome outcome = run(command);
  if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
  return outcome.out;
}

}  // namespace trailkeep::test
