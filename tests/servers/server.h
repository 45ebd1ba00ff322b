#pragma once

#include <array>
#include <cstdio>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "support/scratch.h"

namespace trailkeep::test {

enum class Engine { PostgreSql, Sqlite, MySql };

inline constexpr std::array kEngines = {Engine::PostgreSql, Engine::Sqlite, Engine::MySql};

// Engine::MySql is Debian's MariaDB, unless MYSQL_BIN names the folder of a release of MySQL.
bool mysql_is_mariadb();
inline std::string exact_mysql_collation() {
  return mysql_is_mariadb() ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

// Lets testing::PrintToStringParamName name a test after its engine.
std::ostream& operator<<(std::ostream& out, Engine engine);

// A PostgreSQL, MariaDB or MySQL server on loopback. It ends with this object, or with the program if that
// is killed. It survives crash().
class Server {
 public:
  // Each setting is NAME=VALUE.
  explicit Server(Engine engine, const std::vector<std::string>& settings = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  Engine engine() const { return engine_; }
  // For the administrator. It stays the same over a restart.
  const std::string& url() const { return url_; }

  void stop() const { control("stop"); }
  void crash() const { control("crash"); }
  // Stops it first if it is running. These settings are added to the earlier ones.
  void restart(const std::vector<std::string>& settings = {}) const { control("restart", settings); }

 private:
  friend class Database;
  std::string control(const std::string& action, const std::vector<std::string>& settings = {}) const;

  Engine engine_;
  Scratch folder_;
  std::unique_ptr<FILE, int (*)(FILE*)> undertaker_;
  std::string url_;
  int databases_made_ = 0;
  int databases_in_use_ = 0;
};

}  // namespace trailkeep::test
