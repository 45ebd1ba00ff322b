// Puts a connection under a SilenceWatch, and answers its question whether the server is at work.

#include <chrono>

#include "dialects.h"
#include "sql_target.h"

namespace trailkeep::target {
namespace {

struct WatchedSession {
  std::string id;
  std::string server;
};

bool is_session_at_work(const Login& login, const SessionSql& sql, const WatchedSession& session) {
  const auto asked_at = std::chrono::steady_clock::now();
  try {
    const std::unique_ptr<Target> helper = SqlTarget::connect_helper(login, "check");
    // A balancer may send readers to several servers, which cannot see each other's sessions.
    bool is_elsewhere = false;
    if (login.read_only) {
      helper->run(sql.server, {},
                  [&](auto, auto row) { return is_elsewhere = to_text(row[0]) != session.server; });
    }
    bool has_row = false;
    helper->run(sql.at_work, std::array{Value::text(session.id)}, [&](auto, auto) { return has_row = true; });
    return has_row || is_elsewhere;
  } catch (const std::exception&) {
    // A server that refuses one more connection is alive, and may well be at work.
    return std::chrono::steady_clock::now() - asked_at < std::chrono::seconds(kConnectTimeoutSeconds) / 2;
  }
}

}  // namespace

std::unique_ptr<Target> SqlTarget::connect_helper(Login login, std::string_view purpose) {
  login.application += fmt::format(" {}", purpose);
  login.read_only = true;
  std::unique_ptr<Target> helper = connect(login);
  auto& connected = dynamic_cast<SqlTarget&>(*helper);
  connected.silence_.start(connected.watched_socket_);
  return helper;
}

void SqlTarget::watch_set_up(int socket) {
  watched_socket_ = socket;
  silence_.start(socket);
}

void SqlTarget::watch_statements(const SessionSql& sql) {
  const WatchedSession session{query_value(sql.session), query_value(sql.server)};
  silence_.start(watched_socket_,
                 [login = login_, sql, session] { return is_session_at_work(login, sql, session); });
}

uint64_t SqlTarget::execute_watched(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  const SilenceWatch::Wait waiting(silence_);
  return execute(sql, values, visit);
}

// What a reader prints may wait for a person.
uint64_t SqlTarget::stream_watched(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) {
  return stream(sql, values, [&](std::span<const std::string> names, std::span<const Value> row) {
    const SilenceWatch::Pause pause(silence_);
    return visit(names, row);
  });
}

}  // namespace trailkeep::target
