// Tells a pooler in session mode from one in transaction or statement mode, by asking for process ids.
//
// A pooler makes up the process id that it announces, so a direct connection is known after one question.
// Otherwise two connections ask in turn. In session mode each has a server process of its own for good. In
// the other modes a process goes back to the pool after each answer: if the pool hands out the latest first,
// the second connection gets that of the first, and if it takes them in turn, the first gets a new one.

#include <poll.h>

#include <chrono>
#include <optional>

#include "dialects.h"
#include "postgres/errors.h"
#include "trailkeep/base/error.h"

namespace trailkeep::target::postgres {
namespace {

// Other clients shuffle the pool, and could make one round look like session mode.
constexpr int kProbeRounds = 8;
constexpr std::chrono::milliseconds kWaitForFreeSession(500);

class Probe {
 public:
  explicit Probe(const std::string& conninfo) : connection_(PQconnectdb(conninfo.c_str())) {
    if (PQstatus(connection_.get()) != CONNECTION_OK)
      raise_connect_failure(conninfo, fmt::format("\n{}", PQerrorMessage(connection_.get())));
  }

  std::string announced_id() const { return std::to_string(PQbackendPID(connection_.get())); }

  // Empty if no answer comes in time; the next call then waits for the same answer.
  std::optional<std::string> process_id_within(std::chrono::milliseconds limit) {
    PGconn* connection = connection_.get();
    if (PQtransactionStatus(connection) != PQTRANS_ACTIVE &&
        PQsendQuery(connection, "SELECT pg_catalog.pg_backend_pid()") == 0)
      raise_result(connection, nullptr);
    while (PQisBusy(connection) != 0) {
      pollfd socket{PQsocket(connection), POLLIN};
      if (poll(&socket, 1, static_cast<int>(limit.count())) == 0) return std::nullopt;
      if (PQconsumeInput(connection) == 0) raise_result(connection, nullptr);
    }
    const Result result = last_word(connection);
    if (failed(result)) raise_result(connection, result.get(), Parameters::None);
    return PQgetvalue(result.get(), 0, 0);
  }

  std::string process_id() {
    if (auto id = process_id_within(std::chrono::seconds(kConnectTimeoutSeconds))) return *id;
    fail(errors::kTargetUnavailable,
         "PostgreSQL, or its pooler, let us in but gave no session within {} seconds",
         kConnectTimeoutSeconds);
  }

 private:
  Handle connection_;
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

Route require_own_session(const std::string& conninfo) {
  Probe first(conninfo);
  const std::string id = first.process_id();
  if (id == first.announced_id()) return Route::Direct;
  Probe second(conninfo);
  if (keeps_its_session(first, id, second)) return Route::ThroughProxy;
  fail(errors::kPooler,
       "the URL leads to a pooler in transaction or statement mode, where trailkeep's settings and locks "
       "would "
       "reach other clients; connect to PostgreSQL directly, or through a pool with pool_mode = session");
}

}  // namespace trailkeep::target::postgres
