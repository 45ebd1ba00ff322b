#pragma once

#include <optional>
#include <string>
#include <vector>

#include "servers/server.h"

namespace trailkeep::test {

// A fresh, empty database. exec() and rows() use the database's own client library, on a new connection each
// time, in UTC; on MySQL they read "name" as a name. They throw if a statement fails.
class Database {
 public:
  // On a server that the program's tests share, started at first use.
  explicit Database(Engine engine);
  explicit Database(Server& server);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  Engine engine() const { return engine_; }
  const std::string& url() const { return url_; }
  // The database's name on its server, or the path of the SQLite file.
  const std::string& name() const { return name_; }
  // `login` is USER or USER:PASSWORD.
  std::string url_for(const std::string& login) const;

  // Of PostgreSQL.
  int major_release() const { return std::stoi(rows("SHOW server_version").at(0)); }

  // One statement or several.
  void exec(const std::string& sql) const;
  // Each row as `a|b|NULL`.
  std::vector<std::string> rows(const std::string& sql) const;

 private:
  void create_on(Server& server);

  Engine engine_;
  Server* server_ = nullptr;
  std::optional<Scratch> folder_;
  std::string name_;
  std::string url_;
};

}  // namespace trailkeep::test
