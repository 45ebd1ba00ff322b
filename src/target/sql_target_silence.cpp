#include <chrono>

#include "dialects.h"
#include "sql_target.h"

namespace trailkeep::target {
namespace {

bool is_session_at_work(const Login& login, const char* sql, const std::string& session) {
  const auto asked_at = std::chrono::steady_clock::now();
  try {
    bool has_row = false;
    SqlTarget::connect_helper(login, "check")->run(sql, std::array{Value::text(session)}, [&](auto, auto) {
      return has_row = true;
    });
    return has_row;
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

// A reader is not watched: what visits its rows may wait for a person, and a balancer may hide its session.
void SqlTarget::watch_statements(const char* session_sql, const char* at_work_sql) {
  if (read_only()) return silence_.stop();
  silence_.start(watched_socket_, [login = login_, at_work_sql, session = query_value(session_sql)] {
    return is_session_at_work(login, at_work_sql, session);
  });
}

}  // namespace trailkeep::target
