#include "connection.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <future>
#include <thread>

#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/quotes.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"
#include "trailkeep/target/postgres_login.h"

namespace trailkeep::capture {
namespace {

using namespace std::chrono_literals;

constexpr int kOldestSource = 13'00'00;

// With less memory than the default, reading the catalog would need temporary files.
// Values are read as text, so all that shapes it is fixed. The join leaves out what this release lacks. The
// last limits free the slot and our locks if this process hangs, or its host vanishes.
constexpr const char* kSourceSettings = R"(
  SELECT pg_catalog.set_config('work_mem', '4MB', false) WHERE pg_catalog.pg_size_bytes(pg_catalog.current_setting('work_mem')) < 4194304;
  SELECT pg_catalog.set_config(name, wanted, false)
  FROM (VALUES
    ('search_path', ''), ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'),
    ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('lc_monetary', 'C'), ('row_security', 'off'),
    ('quote_all_identifiers', 'off'), ('standard_conforming_strings', 'on'), ('synchronous_commit', 'local'),
    ('default_transaction_isolation', 'read committed'), ('default_transaction_read_only', 'off'),
    ('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
    ('idle_session_timeout', '0'), ('transaction_timeout', '0'), ('client_min_messages', 'error'),
    ('jit', 'off'), ('exit_on_error', 'off'), ('wal_sender_timeout', '60s'), ('tcp_user_timeout', '60s'),
    ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10')
  ) forced (name, wanted) JOIN pg_catalog.pg_settings USING (name))";

// It ends a statement whose client has gone. A server on Windows refuses it, and release 13 lacks it.
constexpr const char* kClientCheckSql = R"(
  SELECT set_config(name, '500', false) FROM pg_settings WHERE name = 'client_connection_check_interval')";
constexpr auto kCancelLimit = 2s;

std::string source_conninfo(const params::ExtractSpec& group) {
  const std::string& url = group.source.url;
  const size_t colon = url.find(':');
  const std::string scheme = to_lower(url.substr(0, colon));
  if (colon == std::string::npos || (scheme != "postgresql" && scheme != "postgres"))
    fail(errors::kParameters, "{} names no PostgreSQL source; set `source: postgresql://HOST/DATABASE`",
         group.file);
  return target::postgres::conninfo_for(
      url.substr(colon + 1),
      {url, group.source.user, params::password_of(group.source, real_files()), "trailkeep " + group.name});
}

std::string opening_line(std::string_view text) { return printable(text.substr(0, text.find('\n'))); }

bool has_state(std::string_view state, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
}

using QueryResult = std::unique_ptr<PGresult, void (*)(PGresult*)>;

// The session outlives the error.
bool is_refusal(const QueryResult& result) {
  const char* severity = PQresultErrorField(result.get(), PG_DIAG_SEVERITY_NONLOCALIZED);
  return severity != nullptr && std::string_view(severity) == "ERROR";
}

std::vector<Row> rows_of(const QueryResult& result) {
  std::vector<Row> rows(static_cast<size_t>(PQntuples(result.get())));
  for (int row = 0; Row & cells : rows) {
    for (int column = 0; column < PQnfields(result.get()); ++column)
      cells.emplace_back(PQgetvalue(result.get(), row, column));
    ++row;
  }
  return rows;
}

}  // namespace

bool SourceError::is_any_of(std::initializer_list<std::string_view> states) const {
  return has_state(sqlstate_, states);
}

Connection::Connection(const params::ExtractSpec& group, Kind kind, const trail::WorkerControl& worker)
    : worker_(worker), silence_(group, worker) {
  const KnownWait connecting;
  const std::string conninfo =
      source_conninfo(group) + (kind == Kind::Replication ? "&replication=database" : "");
  if (kind == Kind::First) target::postgres::require_own_session(conninfo);
  handle_.reset(PQconnectdb(conninfo.c_str()));
  if (PQstatus(handle()) != CONNECTION_OK)
    target::postgres::raise_connect_failure(conninfo, fmt::format("\n{}", PQerrorMessage(handle())));
  PQsetNoticeReceiver(
      handle(), [](void*, const PGresult*) {}, nullptr);
  if (PQserverVersion(handle()) < kOldestSource)
    fail(errors::kServerUnsuitable, "the source is too old: trailkeep needs PostgreSQL 13 or later");
  const Row facts =
      query(std::string(kSourceSettings) + "; SELECT pg_backend_pid(), getdatabaseencoding()").at(0);
  process_id_ = std::stoi(facts[0]);
  encoding_ = facts[1];
  if (kind == Kind::Probe) return;
  attempt(kClientCheckSql, {"22023"});
  if (!has_encoding()) read_text_as_stored();
  silence_.watch(process_id_);
}

// A statement that keeps running could hold the slot, or a place in a queue for a lock. libpq waits without
// limit for a frozen server to take the request, so a thread of its own makes it.
Connection::~Connection() {
  if (is_streaming_ || PQtransactionStatus(handle()) != PQTRANS_ACTIVE) return;
  std::packaged_task<void()> cancel(
      [canceller = std::shared_ptr<PGcancel>(PQgetCancel(handle()), PQfreeCancel)] {
        std::array<char, 256> problem{};
        PQcancel(canceller.get(), problem.data(), problem.size());
      });
  const std::future<void> done = cancel.get_future();
  try {
    std::thread(std::move(cancel)).detach();
    done.wait_for(kCancelLimit);
  } catch (const std::system_error& error) {
    log::write(log::Level::Warning, error.what());
  }
}

void Connection::read_text_as_stored() {
  if (encoding_ != "UTF8") query("SET client_encoding = SQL_ASCII");
}

// Only the SQLSTATE decides, since the server's words may be in any language.
void Connection::raise(const PGresult* result) const {
  const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (code == nullptr)
    fail(errors::kSourceUnavailable, "the connection to the source failed: {}",
         opening_line(PQerrorMessage(handle())));
  const std::string state = code;
  // Its message may quote the value.
  if (state.starts_with("22"))
    throw SourceError(errors::kSourceEncoding,
                      fmt::format("the source cannot send a value as text; see its log (SQLSTATE {})", state),
                      state);
  // The last three: a table was altered or dropped while it was being set up.
  const bool passes =
      has_state(state, {"08", "40", "53", "57", "58", "55006", "55P03", "42P01", "42703", "3F000"});
  const char* hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
  if (state == "42704" && hint == nullptr)
    hint =
        "if the publication was dropped, start again, with new snapshots:  trailkeep extract PARAMS --remove";
  throw SourceError(passes ? errors::kSourceUnavailable : errors::kSourceRefused,
                    fmt::format("the source says: {} (SQLSTATE {}){}",
                                printable(PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY)), state,
                                hint != nullptr ? "\n  " + printable(hint) : ""),
                    state);
}

bool Connection::await_input(std::chrono::milliseconds limit) {
  worker_.check_stop();
  const KnownWait waiting;
  pollfd socket{PQsocket(handle()), POLLIN};
  if (socket.fd >= 0 && poll(&socket, 1, static_cast<int>(limit.count())) <= 0) {
    silence_.note_wait(limit);
    return false;
  }
  silence_.note_input();
  if (PQconsumeInput(handle()) == 0) raise(nullptr);
  return true;
}

// A refusal is thrown only at the end, so that the session can be used again.
std::vector<Row> Connection::collect_results(const std::function<void()>& meanwhile) {
  std::vector<Row> rows;
  for (QueryResult refusal(nullptr, PQclear);;) {
    while (PQisBusy(handle()) != 0) {
      if (!await_input(200ms) && meanwhile) meanwhile();
    }
    QueryResult result(PQgetResult(handle()), PQclear);
    if (!result && refusal) raise(refusal.get());
    if (!result) return rows;
    const ExecStatusType status = PQresultStatus(result.get());
    is_streaming_ = status == PGRES_COPY_BOTH;
    if (status == PGRES_COPY_OUT || is_streaming_) return {};
    if (status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK) {
      rows = rows_of(result);
    } else if (is_refusal(result)) {
      refusal = std::move(result);
    } else {
      raise(result.get());
    }
  }
}

std::vector<Row> Connection::query(const std::string& sql, const std::function<void()>& meanwhile) {
  if (PQsendQuery(handle(), sql.c_str()) == 0) raise(nullptr);
  return collect_results(meanwhile);
}

std::optional<std::vector<Row>> Connection::attempt(const std::string& sql,
                                                    std::initializer_list<std::string_view> refusals) try {
  return query(sql);
} catch (const SourceError& error) {
  if (!error.is_any_of(refusals)) throw;
  return std::nullopt;
}

std::string Connection::literal(std::string_view text) const {
  const std::unique_ptr<char, void (*)(void*)> escaped(PQescapeLiteral(handle(), text.data(), text.size()),
                                                       PQfreemem);
  if (!escaped) raise(nullptr);
  return escaped.get();
}

std::optional<std::span<char>> Connection::receive(std::chrono::milliseconds limit) {
  message_.reset();
  do {
    char* bytes = nullptr;
    const int length = PQgetCopyData(handle(), &bytes, 1);
    message_.reset(bytes);
    if (length > 0) {
      worker_.beat();
      return std::span(bytes, static_cast<size_t>(length));
    }
    if (length < -1) raise(nullptr);
    if (length == -1) {
      collect_results();
      return std::nullopt;
    }
  } while (await_input(limit));
  return std::span<char>();
}

void Connection::send(std::initializer_list<std::string_view> messages) {
  for (const std::string_view message : messages) {
    if (PQputCopyData(handle(), message.data(), static_cast<int>(message.size())) != 1) raise(nullptr);
  }
  if (PQflush(handle()) != 0) raise(nullptr);
}

std::string quoted_identifier(std::string_view name) { return in_quotes(name, '"'); }

}  // namespace trailkeep::capture
