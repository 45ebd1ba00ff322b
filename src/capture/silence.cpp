#include "silence.h"

#include <atomic>

#include "connection.h"

namespace trailkeep::capture {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kSilenceLimit = 20s;
constexpr std::chrono::seconds kQuickRefusal = 5s;
constexpr int kPatienceFactor = 4;

// It outlasts the attempt.
std::atomic<std::chrono::seconds> patience_with_work{60s};

// The process id alone could be another's by now.
constexpr const char* kOwnSessionSql =
    "FROM pg_stat_activity WHERE pid = {} AND pid <> pg_backend_pid() AND usename = session_user "
    "AND application_name = current_setting('application_name')";

}  // namespace

void Silence::note_wait(std::chrono::milliseconds waited) {
  quiet_ += waited;
  if (quiet_ < kSilenceLimit) return;
  quiet_ = {};
  if (process_id_ == 0 || !deserves_more_time())
    fail(errors::kSourceUnavailable, "a connection to the source has gone silent, and is given up");
}

bool Silence::may_stay_busy() {
  busy_ += kSilenceLimit;
  if (busy_ < patience_with_work.load()) return true;
  patience_with_work = patience_with_work.load() * kPatienceFactor;
  return false;
}

bool Silence::deserves_more_time() {
  const std::string session = fmt::format(kOwnSessionSql, process_id_);
  const auto asked_at = worker_.clock().steady_now();
  std::optional<Connection> probe;
  try {
    probe.emplace(group_, Connection::Kind::Probe, worker_);
  } catch (const Error&) {
    // A server that refuses one more connection is alive, and may well be at work.
    return worker_.clock().steady_now() - asked_at < kQuickRefusal && may_stay_busy();
  }
  const std::vector<Row> work =
      probe->query("SELECT pg_blocking_pids(pid) <> '{}' " + session +
                   " AND coalesce(wait_event_type, '') NOT IN ('Client', 'Activity')");
  if (!work.empty() && (work[0][0] == "t" || may_stay_busy())) return true;
  // It may hold the slot, or a table's lock.
  probe->attempt("SELECT pg_terminate_backend(pid) " + session, {"42501"});
  return false;
}

}  // namespace trailkeep::capture
