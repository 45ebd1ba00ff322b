#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include "servers/clients.h"
#include "site/certificates.h"
#include "site/site.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {

// A real PgBouncer in front of one database, on loopback and on a Unix socket.
class PgBouncer {
 public:
  PgBouncer(const Database& db, const std::string& settings) {
    const std::string server_port = std::to_string(std::stoi(db.url().substr(db.url().rfind(':') + 1)));
    Lines command = {
        "/usr/sbin/pgbouncer",
        folder_.write("pgbouncer.ini",
                      fmt::format("[databases]\npooled = host=127.0.0.1 port={} dbname={} user=postgres\n"
                                  "[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\n"
                                  "unix_socket_dir = {}\nauth_type = any\n{}\n",
                                  server_port, db.name(), port_, folder_.path(), settings))};
    if (geteuid() == 0) {
      run({"chown", "-R", "nobody", folder_.path()});
      command.emplace_back("--user=nobody");
    }
    process_.emplace(command);
    if (!eventually([&] { return contains(process_->err_so_far(), "process up"); }))
      throw std::runtime_error(process_->err_so_far());
  }

  std::string url() const { return fmt::format("postgresql://postgres@127.0.0.1:{}/pooled", port_); }
  std::string socket_url() const {
    return fmt::format("postgresql://postgres@:{}/pooled?host={}", port_, folder_.path());
  }
  Lines rows(const std::string& sql) const { return query(Engine::PostgreSql, url(), sql); }
  void signal(int number) const { process_->signal(number); }

  // What a session has that neither the pooler nor the test's own client gave it.
  Lines leftovers() const {
    return rows(
        "select name from pg_settings where source = 'session' and name not in ('application_name', "
        "'client_encoding', 'client_min_messages', 'DateStyle', 'TimeZone') "
        "union all select name from pg_prepared_statements union all select locktype from pg_locks where "
        "locktype = "
        "'advisory' and pid = pg_backend_pid()");
  }

 private:
  Scratch folder_;
  int port_ = unused_port();
  std::optional<Process> process_;
};

}  // namespace trailkeep::test
