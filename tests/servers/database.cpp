#include "servers/database.h"

#include <fmt/core.h>

#include <map>

#include "servers/clients.h"
#include "trailkeep/base/files.h"

namespace trailkeep::test {
namespace {

Server& shared_server(Engine engine) {
  // A server uses it as it ends, so it must be made first.
  real_files();
  static std::map<Engine, Server> servers;
  return servers.try_emplace(engine, engine).first->second;
}

// On MySQL a schema is a database, so the schemas of earlier tests go too.
void drop_earlier_databases(const Server& server) {
  const char* list =
      server.engine() == Engine::PostgreSql
          ? "SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database "
            "WHERE datname ~ '^test_'"
          : "SELECT CONCAT('SET foreign_key_checks = 0; DROP DATABASE `', "
            "REPLACE(schema_name, '`', '``'), '`') FROM information_schema.schemata WHERE "
            "schema_name NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys', 'test')";
  for (const std::string& drop : query(server.engine(), server.url(), list)) {
    query(server.engine(), server.url(), drop);
  }
}

}  // namespace

Database::Database(Engine engine) : engine_(engine) {
  if (engine != Engine::Sqlite) {
    create_on(shared_server(engine));
    return;
  }
  name_ = folder_.emplace() / "test.db";
  url_ = "sqlite:" + name_;
}

Database::Database(Server& server) : engine_(server.engine()) { create_on(server); }

Database::~Database() {
  if (server_ != nullptr) --server_->databases_in_use_;
}

void Database::create_on(Server& server) {
  if (server.databases_in_use_ == 0) drop_earlier_databases(server);
  name_ = fmt::format("test_{}", ++server.databases_made_);
  query(engine_, server.url(), "CREATE DATABASE " + name_);
  url_ = server.url().substr(0, server.url().rfind('/') + 1) + name_;
  server_ = &server;
  ++server.databases_in_use_;
}

std::string Database::url_for(const std::string& login) const {
  return url_.substr(0, url_.find("//") + 2) + login + url_.substr(url_.find('@'));
}

void Database::exec(const std::string& sql) const { rows(sql); }

std::vector<std::string> Database::rows(const std::string& sql) const { return query(engine_, url_, sql); }

}  // namespace trailkeep::test
