// Statements and COPY on a libpq connection. What a failure means is in errors.cpp.

#include <poll.h>

#include <array>
#include <cstdlib>

#include "postgres/results.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::postgres {
namespace {

constexpr int kOldestServer = 13'00'00;
constexpr std::chrono::milliseconds kTimeBetweenCalls(200);

Handle open_connection(const std::string& conninfo, const Peer& peer) {
  const KnownWait connecting;
  Handle handle(PQconnectdb(conninfo.c_str()));
  if (PQstatus(handle.get()) != CONNECTION_OK)
    raise_connect_failure(conninfo, PQerrorMessage(handle.get()), peer);
  return handle;
}

}  // namespace

Connection::Connection(const std::string& conninfo, const Peer& peer)
    : owned_(open_connection(conninfo, peer)), handle_(owned_.get()), peer_(peer) {
  set_up();
}

Connection::Connection(PGconn* borrowed, const Peer& peer) : handle_(borrowed), peer_(peer) { set_up(); }

void Connection::set_up() const {
  PQsetNoticeReceiver(
      handle_, [](void*, const PGresult*) {}, nullptr);
  if (PQserverVersion(handle_) >= kOldestServer) return;
  fail(errors::kServerUnsuitable, "{} is too old: trailkeep needs PostgreSQL 13 or later", peer_.name);
}

void Connection::start(const std::string& sql) const {
  if (PQsendQuery(handle_, sql.c_str()) == 0) raise_lost();
}

bool Connection::await_input(std::chrono::milliseconds limit) {
  pollfd socket{PQsocket(handle_), POLLIN};
  if (socket.fd >= 0 && poll(&socket, 1, static_cast<int>(limit.count())) == 0) return false;
  if (PQconsumeInput(handle_) == 0) raise_lost();
  return true;
}

// A refusal is thrown only at the end, so that the session can be used again.
Result Connection::collect(const std::function<void()>& meanwhile) {
  Result last;
  for (std::optional<ServerError> refusal;;) {
    while (PQisBusy(handle_) != 0) {
      if (!await_input(kTimeBetweenCalls) && meanwhile) meanwhile();
    }
    Result result(PQgetResult(handle_));
    if (!result && refusal) raise(*refusal, Parameters::None);
    if (!result) return last;
    const ExecStatusType status = PQresultStatus(result.get());
    is_streaming_ = status == PGRES_COPY_BOTH;
    if (status == PGRES_COPY_OUT || is_streaming_) return result;
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK || status == PGRES_EMPTY_QUERY) {
      last = std::move(result);
    } else if (refusal.emplace(result.get()).ends_session) {
      raise(*refusal, Parameters::None);
    }
  }
}

Result Connection::ask(const std::string& sql, const std::function<void()>& meanwhile) {
  start(sql);
  return collect(meanwhile);
}

std::vector<TextRow> Connection::query(const std::string& sql, const std::function<void()>& meanwhile) {
  const Result result = ask(sql, meanwhile);
  std::vector<TextRow> rows(static_cast<size_t>(PQntuples(result.get())));
  for (int row = 0; TextRow & cells : rows) {
    for (int column = 0; column < PQnfields(result.get()); ++column)
      cells.emplace_back(PQgetvalue(result.get(), row, column));
    ++row;
  }
  return rows;
}

std::optional<std::vector<TextRow>> Connection::attempt(
    const std::string& sql, std::initializer_list<std::string_view> refusals) try {
  return query(sql);
} catch (const Refusal& error) {
  if (!error.is_any_of(refusals)) throw;
  return std::nullopt;
}

std::string Connection::literal(std::string_view text) const {
  const std::unique_ptr<char, ReleaseWith<PQfreemem>> escaped(
      PQescapeLiteral(handle_, text.data(), text.size()));
  if (!escaped) raise_lost();
  return escaped.get();
}

std::optional<std::span<char>> Connection::receive_copy(std::chrono::milliseconds limit) {
  copy_message_.reset();
  do {
    char* bytes = nullptr;
    const int length = PQgetCopyData(handle_, &bytes, 1);
    copy_message_.reset(bytes);
    if (length > 0) return std::span(bytes, static_cast<size_t>(length));
    if (length < -1) raise_lost();
    if (length == -1) {
      collect();
      return std::nullopt;
    }
  } while (await_input(limit));
  return std::span<char>();
}

void Connection::send_copy(std::string_view bytes) const {
  if (PQputCopyData(handle_, bytes.data(), static_cast<int>(bytes.size())) != 1) raise_lost();
}

std::function<void()> Connection::canceller() const {
  return [request = std::shared_ptr<PGcancel>(PQgetCancel(handle_), PQfreeCancel)] {
    std::array<char, 256> problem{};
    PQcancel(request.get(), problem.data(), problem.size());
  };
}

void Connection::raise(const ServerError& error, Parameters parameters) const {
  if (error.state.empty()) raise_lost();
  raise_refusal(error, parameters);
  std::abort();  // the compiler does not trust an override never to return
}

void Connection::raise_lost() const {
  fail(peer_.unavailable, "the connection to {} failed: {}", peer_.name,
       printable(first_line(PQerrorMessage(handle_))));
}

std::string_view first_line(std::string_view text) { return trim(text.substr(0, text.find('\n'))); }

Result last_word(PGconn* connection) {
  Result kept;
  while (Result next{PQgetResult(connection)}) {
    const ExecStatusType status = PQresultStatus(next.get());
    if (!kept || (failed(next) && !failed(kept))) kept = std::move(next);
    // libpq repeats these until the COPY ends.
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) break;
  }
  return kept;
}

uint64_t changed_by(PGresult* result) {
  if (result == nullptr || std::string_view(PQcmdStatus(result)).starts_with("SELECT")) return 0;
  return std::strtoull(PQcmdTuples(result), nullptr, 10);
}

}  // namespace trailkeep::target::postgres
