#include "connection.h"

#include <future>
#include <thread>

#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/quotes.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"

namespace trailkeep::capture {
namespace {

using namespace std::chrono_literals;

constexpr target::postgres::Peer kSourcePeer{"the source", errors::kSourceUnavailable};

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

std::string source_conninfo(const params::ExtractSpec& group, FileSystem& files) {
  const std::string& url = group.source.url;
  const size_t colon = url.find(':');
  const std::string scheme = to_lower(url.substr(0, colon));
  if (colon == std::string::npos || (scheme != "postgresql" && scheme != "postgres"))
    fail(errors::kParameters, "{} names no PostgreSQL source; set `source: postgresql://HOST/DATABASE`",
         group.file);
  return target::postgres::conninfo_for(
      url.substr(colon + 1),
      {url, group.source.user, params::password_of(group.source, files), "trailkeep " + group.name});
}

std::string checked_conninfo(const params::ExtractSpec& group, Connection::Kind kind, FileSystem& files) {
  const KnownWait connecting;
  const std::string conninfo = source_conninfo(group, files);
  if (kind == Connection::Kind::First) target::postgres::require_own_session(conninfo, kSourcePeer);
  return conninfo + (kind == Connection::Kind::Replication ? "&replication=database" : "");
}

}  // namespace

Connection::Connection(const params::ExtractSpec& group, Kind kind, const trail::WorkerControl& worker)
    : target::postgres::Connection(checked_conninfo(group, kind, worker.disk()), kSourcePeer),
      worker_(worker),
      silence_(group, worker) {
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
  if (is_streaming() || PQtransactionStatus(handle()) != PQTRANS_ACTIVE) return;
  std::packaged_task<void()> cancel(canceller());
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

// No statement here is sent with a row's values.
void Connection::raise_refusal(const target::postgres::ServerError& error,
                               target::Parameters /*parameters*/) const {
  // Its message may quote the value.
  if (error.is_any_of({"22"})) {
    throw SourceError(
        errors::kSourceEncoding,
        fmt::format("the source cannot send a value as text; see its log (SQLSTATE {})", error.state),
        error.state);
  }
  // A table was altered or dropped while it was being set up.
  const bool passes = error.is_temporary() || error.is_any_of({"42P01", "42703", "3F000"});
  std::string hint = printable(error.hint);
  if (error.state == "42704" && hint.empty())
    hint =
        "if the publication was dropped, start again, with new snapshots:  trailkeep extract PARAMS --remove";
  throw SourceError(passes ? errors::kSourceUnavailable : errors::kSourceRefused,
                    fmt::format("the source says: {} (SQLSTATE {}){}{}", printable(error.message),
                                error.state, hint.empty() ? "" : "\n  ", hint),
                    error.state);
}

bool Connection::await_input(std::chrono::milliseconds limit) {
  worker_.check_stop();
  const KnownWait waiting;
  const bool has_input = target::postgres::Connection::await_input(limit);
  has_input ? silence_.note_input() : silence_.note_wait(limit);
  return has_input;
}

std::optional<std::span<char>> Connection::receive(std::chrono::milliseconds limit) {
  const std::optional<std::span<char>> message = receive_copy(limit);
  if (message && !message->empty()) worker_.beat();
  return message;
}

void Connection::send(std::initializer_list<std::string_view> messages) {
  for (const std::string_view message : messages) send_copy(message);
  if (PQflush(handle()) != 0) raise_lost();
}

std::string quoted_identifier(std::string_view name) { return in_quotes(name, '"'); }

}  // namespace trailkeep::capture
