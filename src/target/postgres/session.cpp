// Connecting, session settings and locks.

#include <soci/postgresql/soci-postgresql.h>

#include "dialects.h"
#include "postgres/connect.h"
#include "postgres/postgres_target.h"

namespace trailkeep::target::postgres {
namespace {

constexpr SqlQuoting kQuoting{.dollar_strings = true, .escape_strings = true, .nested_comments = true};

// The join leaves out those that this release lacks. The keepalives free our lock if our host vanishes.
constexpr const char* kForceSettings = R"(
  SELECT set_config(name, wanted, false)
  FROM (VALUES
    ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'),
    ('bytea_output', 'hex'), ('lc_monetary', 'C'), ('array_nulls', 'on'), ('xmloption', 'content'),
    ('standard_conforming_strings', 'on'), ('transform_null_equals', 'off'), ('quote_all_identifiers', 'off'),
    ('default_transaction_isolation', 'read committed'), ('row_security', 'on'), ('exit_on_error', 'off'),
    ('lock_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
    ('transaction_timeout', '0'), ('client_min_messages', 'error'), ('jit', 'off'),
    ('lc_numeric', 'C'), ('lc_time', 'C'), ('timezone_abbreviations', 'Default'), ('xmlbinary', 'base64'),
    ('gin_fuzzy_search_limit', '0'), ('citus.enable_binary_protocol', 'on'),
    ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
    ('tcp_keepalives_idle', ?), ('tcp_keepalives_interval', ?), ('tcp_keepalives_count', ?)
  ) forced (name, wanted) JOIN pg_settings USING (name))";

}  // namespace

PostgresTarget::PostgresTarget(std::string_view address, const Login& login)
    : SqlTarget(login, kQuoting),
      connection_(open_session(conninfo_for(address, login)), kTargetPeer),
      suppress_triggers_(login.suppress_triggers) {
  PGconn* handle = connection_.handle();
  facts_ = {PQdb(handle), PQparameterStatus(handle, "server_version"), PQuser(handle), PQhost(handle)};
  watch_set_up(PQsocket(handle));
  force_settings();
  prepare_fingerprint();
  offer_bulk_writer(make_bulk_writer(connection_, pipeline_));
  watch_statements({.session = "SELECT pg_catalog.pg_backend_pid()",
                    .server = "SELECT pg_catalog.pg_postmaster_start_time()::text",
                    .at_work = R"(
    SELECT 1 FROM pg_catalog.pg_stat_activity
    WHERE pid::text = ?::text AND coalesce(wait_event, '') NOT IN ('ClientRead', 'ClientWrite'))"});
}

PGconn* PostgresTarget::open_session(const std::string& conninfo) {
  // SOCI changes a setting as soon as it has connected.
  route_ = require_own_session(conninfo, kTargetPeer);
  try {
    session_.open(soci::postgresql, conninfo);
  } catch (const soci::soci_error& error) {
    // The first line is SOCI's own.
    const std::string message = error.get_error_message();
    raise_connect_failure(conninfo, message.substr(message.find('\n') + 1), kTargetPeer);
  }
  return static_cast<soci::postgresql_session_backend*>(session_.get_backend())->conn_;
}

// The session's locks go before their leases do, or a standby would try to end the session.
PostgresTarget::~PostgresTarget() {
  const SilenceWatch::Wait waiting(silence_);
  portable_.clear();
  // A pooler may be set to pass a session on without resetting it, but none passes on an open transaction.
  if (route_ == Route::ThroughProxy) PQsendQuery(connection_.handle(), "BEGIN");
  session_.close();
}

void PostgresTarget::force_settings() {
  latest_descriptions_.clear();  // they depend on the role
  command("SET statement_timeout = 0; SET client_encoding = UTF8");
  const auto [encoding, longest_character, money_scale, role] = catalog<4>(R"(
    SELECT getdatabaseencoding(), pg_encoding_max_length(pg_char_to_encoding(getdatabaseencoding())),
      scale(0::money::numeric), current_setting('session_replication_role'))")
                                                                    .at(0);
  // The East Asian encodings give several characters one code. The others refuse what they lack.
  if (encoding != "UTF8" && longest_character != "1") {
    fail(errors::kServerUnsuitable, "database {} is encoded in {}, which alters some characters: use UTF8",
         facts_.database, encoding);
  }
  counts_bytes_ = encoding == "SQL_ASCII";
  narrow_encoding_ = encoding != "UTF8" && !counts_bytes_;
  money_has_cents_ &= money_scale == "2";
  catalog<1>(kForceSettings, {std::to_string(kKeepaliveIdleSeconds),
                              std::to_string(kKeepaliveIntervalSeconds), std::to_string(kKeepaliveProbes)});
  if (read_only()) command("SET default_transaction_read_only = on");

  replica_role_ = role == "replica";
  may_switch_role_ = false;
  if (!replica_role_ && !suppress_triggers_) return;
  try {
    command(suppress_triggers_ ? "SET session_replication_role = replica"
                               : "SET session_replication_role = origin");
    replica_role_ = may_switch_role_ = suppress_triggers_;
  } catch (const Error& error) {
    // Without the privilege, describe() refuses the tables that have something to hold back.
    if (error.category() != ErrorCategory::Config || !suppress_triggers_) throw;
  }
}

// Release 13 has no idle_session_timeout, so there a lease ends only with its owner's host.
bool PostgresTarget::try_lock(std::string_view name) {
  static const LockSql kSql = {.try_lock = R"(
        SELECT 1 WHERE pg_catalog.pg_try_advisory_lock(pg_catalog.hashtextextended('trailkeep:' || ?::text, 0::int8)))",
                               .owner = R"(
        SELECT pid FROM pg_catalog.pg_locks JOIN pg_catalog.pg_database ON pg_database.oid = database
        WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND datname = pg_catalog.current_database()
          AND (classid::int8 << 32 | objid::int8) = pg_catalog.hashtextextended('trailkeep:' || ?::text, 0::int8))",
                               .evict = "SELECT pg_catalog.pg_terminate_backend({})",
                               .expire = R"(
        SELECT pg_catalog.set_config(name, wanted, false)
        FROM (VALUES ('idle_session_timeout', '{0}s'), ('tcp_user_timeout', '{0}s'), ('tcp_keepalives_idle', '3'),
          ('tcp_keepalives_interval', '1')) forced (name, wanted) JOIN pg_catalog.pg_settings USING (name))"};
  return try_leased_lock(kSql, name);
}

std::unique_ptr<Target> connect(std::string_view address, const Login& login) {
  return std::make_unique<PostgresTarget>(address, login);
}

}  // namespace trailkeep::target::postgres
