// Tells a pooler in session mode from one in transaction or statement mode, by asking for process ids.
//
// A pooler makes up the process id that it announces, so a direct connection is known after one question.
// Otherwise two connections ask in turn. In session mode each has a server process of its own for good. In
// the other modes a process goes back to the pool after each answer: if the pool hands out the latest first,
// the second connection gets that of the first, and if it takes them in turn, the first gets a new one.

#include <chrono>
#include <optional>

#include "dialects.h"
#include "trailkeep/target/postgres_connection.h"

namespace trailkeep::target::postgres {
namespace {

// Other clients shuffle the pool, and could make one round look like session mode.
constexpr int kProbeRounds = 8;
constexpr std::chrono::milliseconds kWaitForFreeSession(500);

class Probe : private Connection {
 public:
  Probe(const std::string& conninfo, const Peer& peer)
      : Connection(conninfo, peer), unavailable_(peer.unavailable) {}

  std::string announced_id() const { return std::to_string(PQbackendPID(handle())); }

  // Empty if no answer comes in time; the next call then waits for the same answer.
  std::optional<std::string> process_id_within(std::chrono::milliseconds limit) {
    if (PQtransactionStatus(handle()) != PQTRANS_ACTIVE) start("SELECT pg_catalog.pg_backend_pid()");
    while (PQisBusy(handle()) != 0) {
      if (!await_input(limit)) return std::nullopt;
    }
    return PQgetvalue(collect().get(), 0, 0);
  }

  std::string process_id() {
    if (auto id = process_id_within(std::chrono::seconds(kConnectTimeoutSeconds))) return *id;
    fail(unavailable_, "PostgreSQL, or its pooler, let us in but gave no session within {} seconds",
         kConnectTimeoutSeconds);
  }

 private:
  ErrorCode unavailable_;
};

bool keeps_its_session(Probe& first, const std::string& its_id, Probe& second) {
  std::optional<std::string> seconds_id;
  for (int round = 0; round < kProbeRounds; ++round) {
    if (first.process_id() != its_id) return false;
    std::optional<std::string> id = second.process_id_within(kWaitForFreeSession);
    if (!id) {
      // The pool is used up. Its queue is fair, so only a client that holds a session can overtake.
      if (first.process_id() != its_id) return false;
      id = second.process_id_within(kWaitForFreeSession);
      if (!id) return true;
    }
    if (id == its_id || id != seconds_id.value_or(*id)) return false;
    seconds_id = id;
  }
  return true;
}

}  // namespace

Route require_own_session(const std::string& conninfo, const Peer& peer) {
  Probe first(conninfo, peer);
  const std::string id = first.process_id();
  if (id == first.announced_id()) return Route::Direct;
  Probe second(conninfo, peer);
  if (keeps_its_session(first, id, second)) return Route::ThroughProxy;
  fail(errors::kPooler,
       "the URL leads to a pooler in transaction or statement mode, where trailkeep's settings and locks "
       "would "
       "reach other clients; connect to PostgreSQL directly, or through a pool with pool_mode = session");
}

}  // namespace trailkeep::target::postgres
