#include "connection.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "trailkeep/base/quotes.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"
#include "trailkeep/target/postgres_login.h"

namespace trailkeep::capture {
namespace {

using namespace std::chrono_literals;

constexpr int kOldestSource = 13'00'00;

// Values are read as text, so all that shapes it is fixed. The join leaves out what this release lacks.
constexpr const char* kSourceSettings = R"(
  SELECT pg_catalog.set_config(name, wanted, false)
  FROM (VALUES
    ('search_path', ''), ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'),
    ('extra_float_digits', '3'), ('bytea_output', 'hex'), ('lc_monetary', 'C'), ('row_security', 'off'),
    ('quote_all_identifiers', 'off'), ('standard_conforming_strings', 'on'), ('synchronous_commit', 'local'),
    ('default_transaction_isolation', 'read committed'), ('default_transaction_read_only', 'off'),
    ('statement_timeout', '0'), ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
    ('idle_session_timeout', '0'), ('transaction_timeout', '0'), ('client_min_messages', 'error'),
    ('client_connection_check_interval', '500'), ('jit', 'off')
  ) forced (name, wanted) JOIN pg_catalog.pg_settings USING (name))";

std::string source_conninfo(const params::GroupSpec& group) {
  const std::string& url = group.feed->source_url;
  const size_t colon = url.find(':');
  const std::string scheme = to_lower(url.substr(0, colon));
  if (colon == std::string::npos || (scheme != "postgresql" && scheme != "postgres"))
    fail(ExitCode::Config, "{} names no PostgreSQL source; set `source: postgresql://HOST/DATABASE`",
         group.file);
  return target::postgres::conninfo_for(
      url.substr(colon + 1),
      {url, group.target_user, params::password_of(group, real_files()), "trailkeep " + group.name});
}

std::string opening_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

}  // namespace

Connection::Connection(const params::GroupSpec& group, Kind kind, const trail::Feed& feed) : feed_(feed) {
  const std::string conninfo =
      source_conninfo(group) + (kind == Kind::Replication ? "&replication=database" : "");
  handle_.reset(PQconnectdb(conninfo.c_str()));
  if (PQstatus(handle()) != CONNECTION_OK)
    target::postgres::raise_connect_failure(conninfo, fmt::format("\n{}", PQerrorMessage(handle())));
  PQsetNoticeReceiver(
      handle(), [](void*, const PGresult*) {}, nullptr);
  if (PQserverVersion(handle()) < kOldestSource)
    fail(ExitCode::Config, "the source is too old: trailkeep needs PostgreSQL 13 or later");
  query(kSourceSettings);
}

// A statement that goes on could hold the slot, or a place in a queue for a lock.
Connection::~Connection() {
  if (is_streaming_ || PQtransactionStatus(handle()) != PQTRANS_ACTIVE) return;
  const std::unique_ptr<PGcancel, void (*)(PGcancel*)> canceller(PQgetCancel(handle()), PQfreeCancel);
  std::array<char, 256> problem{};
  PQcancel(canceller.get(), problem.data(), problem.size());
}

void Connection::raise(const PGresult* result) const {
  const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (code == nullptr)
    fail(ExitCode::Temporary, "the connection to the source failed: {}",
         opening_line(PQerrorMessage(handle())));
  const std::string_view state = code;
  if (state.starts_with("22"))
    fail(ExitCode::Data, "the source cannot send a value as UTF-8 text; see its log (SQLSTATE {})", state);
  // The last three: a table was altered or dropped while it was being set up.
  constexpr std::array kPassing = {"08", "40", "53", "57", "58", "55006", "55P03", "42P01", "42703", "3F000"};
  const bool passes =
      std::ranges::any_of(kPassing, [&](const char* start) { return state.starts_with(start); });
  const char* hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
  if (state == "42704" && hint == nullptr)
    hint =
        "if the publication was dropped, start anew, with new snapshots:  trailkeep extract PARAMS --remove";
  fail(passes ? ExitCode::Temporary : ExitCode::Config, "the source says: {} (SQLSTATE {}){}{}",
       PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), state, hint ? "\n  " : "", hint ? hint : "");
}

bool Connection::await_input(std::chrono::milliseconds limit) {
  feed_.check_stop();
  pollfd socket{PQsocket(handle()), POLLIN};
  if (socket.fd >= 0 && poll(&socket, 1, static_cast<int>(limit.count())) <= 0) return false;
  if (PQconsumeInput(handle()) == 0) raise(nullptr);
  return true;
}

std::vector<Row> Connection::collect_results(const std::function<void()>& meanwhile) {
  std::vector<Row> rows;
  for (;;) {
    while (PQisBusy(handle()) != 0) {
      if (!await_input(200ms) && meanwhile) meanwhile();
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(handle()), PQclear);
    if (!result) return rows;
    const ExecStatusType status = PQresultStatus(result.get());
    is_streaming_ = status == PGRES_COPY_BOTH;
    if (status == PGRES_COPY_OUT || is_streaming_) return {};
    if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) raise(result.get());
    rows.assign(static_cast<size_t>(PQntuples(result.get())), {});
    for (int row = 0; Row & cells : rows) {
      for (int column = 0; column < PQnfields(result.get()); ++column)
        cells.emplace_back(PQgetvalue(result.get(), row, column));
      ++row;
    }
  }
}

std::vector<Row> Connection::query(const std::string& sql, const std::function<void()>& meanwhile) {
  if (PQsendQuery(handle(), sql.c_str()) == 0) raise(nullptr);
  return collect_results(meanwhile);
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
    if (length > 0) return std::span(bytes, static_cast<size_t>(length));
    if (length < -1) raise(nullptr);
    if (length == -1) {
      collect_results();
      return std::nullopt;
    }
  } while (await_input(limit));
  return std::span<char>();
}

void Connection::send(std::string_view message) {
  if (PQputCopyData(handle(), message.data(), static_cast<int>(message.size())) != 1 ||
      PQflush(handle()) != 0)
    raise(nullptr);
}

std::string quoted_identifier(std::string_view name) { return in_quotes(name, '"'); }

}  // namespace trailkeep::capture
