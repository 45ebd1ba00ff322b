// Connecting, session settings and locks.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/sha.h>
#include <soci/mysql/soci-mysql.h>
#include <sys/socket.h>

#include "dialects.h"
#include "mysql/address.h"
#include "mysql/bulk.h"
#include "mysql/connect.h"
#include "mysql/mysql_target.h"
#include "mysql/quoting.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"

namespace trailkeep::target::mysql {
namespace {

constexpr const char* kSettings =
    "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,"
    "ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00', lc_messages = 'en_US', "
    "lc_time_names = 'en_US', autocommit = 1, completion_type = 'NO_CHAIN', unique_checks = 1, "
    "sql_auto_is_null = 0, sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = "
    "18446744073709551615, "
    "group_concat_max_len = 1073741824, div_precision_increment = 4, default_week_format = 0, "
    "sql_quote_show_create = 1, wait_timeout = 2147483, net_read_timeout = 3600, net_write_timeout = 86400, ";
constexpr const char* kMariaDbSettings =
    "max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, "
    "idle_write_transaction_timeout = 0, check_constraint_checks = 1";
constexpr const char* kMySqlSettings = "max_execution_time = 0";

// A Unix socket refuses these, and needs none of them.
void keep_alive(int socket) {
  const auto set = [socket](int level, int option, int value) {
    setsockopt(socket, level, option, &value, sizeof value);
  };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  set(IPPROTO_TCP, TCP_KEEPINTVL, kKeepaliveIntervalSeconds);
  set(IPPROTO_TCP, TCP_KEEPCNT, kKeepaliveProbes);
  set(IPPROTO_TCP, TCP_USER_TIMEOUT, kUnacknowledgedLimitMs);
}

// A lock's key is the server's, not the database's, and has at most 64 characters. Every release of trailkeep
// must give the same one, and not every release of MySQL has SHA1().
std::string lock_key(std::string_view database_in_hex, std::string_view name) {
  const std::string text = fmt::format("{}:{}", database_in_hex, name);
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(),
       reinterpret_cast<unsigned char*>(digest.data()));
  return "trailkeep:" + to_lower(to_hex(digest));
}

}  // namespace

MySqlTarget::MySqlTarget(std::string_view address, const Login& login)
    : SqlTarget(login, kQuoting), suppress_triggers_(login.suppress_triggers) {
  const Address parsed = parse_address(address, login);
  try {
    // SOCI asks for CLIENT_FOUND_ROWS, so an update that changes nothing still counts its row.
    session_.open(soci::mysql, parsed.soci_options);
  } catch (const soci::mysql_soci_error& error) {
    raise_connect_failure(error.err_num_, error.get_error_message());
  } catch (const soci::soci_error&) {
    fail(errors::kBadUrl, "{} is not a valid MySQL URL", without_password(login.url));
  }
  client_.handle = static_cast<soci::mysql_session_backend*>(session_.get_backend())->conn_;
  if (parsed.needs_tls && mysql_get_ssl_cipher(client_.handle) == nullptr) {
    fail(errors::kLoginRefused, "the URL gives ssl-ca, but the server does not offer TLS");
  }
  const unsigned no_local_files = 0;
  mysql_options(client_.handle, MYSQL_OPT_LOCAL_INFILE, &no_local_files);
  socket_ = Descriptor(fcntl(mysql_get_socket(client_.handle), F_DUPFD_CLOEXEC, 0));
  keep_alive(socket_.get());
  client_.is_mariadb = mariadb_connection(client_.handle) != 0;
  facts_ = {
      .database = parsed.database, .version = mysql_get_server_info(client_.handle), .host = parsed.host};
  watch_set_up(socket_.get());
  force_settings();
  offer_bulk_writer(make_bulk_writer(client_));
  watch_statements({.session = "SELECT CAST(CONNECTION_ID() AS CHAR)",
                    .server = "SELECT CONCAT_WS(' ', @@hostname, @@port, @@server_id)",
                    .at_work = R"(
    SELECT 1 FROM information_schema.processlist WHERE id = ? AND command <> 'Sleep' AND COALESCE(state, '')
      NOT IN ('Reading from net', 'Writing to net', 'Receiving from client', 'Sending to client'))"});
}

void MySqlTarget::force_settings() {
  command(fmt::format("{}{}, foreign_key_checks = {}", kSettings,
                      client_.is_mariadb ? kMariaDbSettings : kMySqlSettings, suppress_triggers_ ? 0 : 1));
  command("SET NAMES utf8mb4 COLLATE " + exact_collation());
  command(fmt::format("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED{}",
                      read_only() ? ", READ ONLY" : ""));
  const auto [user, packet, folding] =
      query<3>(
          "SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', 1), @@max_allowed_packet, @@lower_case_table_names")
          .at(0);
  facts_.user = user;
  client_.max_packet_bytes = std::stoull(packet);
  folds_table_names_ = folding == "1";
}

// A procedure's COMMIT, or DDL, would end an ordinary transaction without a word. Under XA it fails.
std::vector<std::string> MySqlTarget::begin_sql() const {
  return {runs_user_sql() ? "XA START " + xa_id() : "START TRANSACTION"};
}

std::string MySqlTarget::xa_id() const {
  return fmt::format("'trailkeep {}'", mysql_thread_id(client_.handle));
}

void MySqlTarget::begin() {
  SqlTarget::begin();
  in_xa_ = runs_user_sql();
}

void MySqlTarget::commit_unless_altered() {
  if (!in_xa_) return SqlTarget::commit_unless_altered();
  check_unaltered();
  in_xa_ = false;
  command("XA END " + xa_id());
  command(fmt::format("XA COMMIT {} ONE PHASE", xa_id()));
}

void MySqlTarget::abandon() {
  if (!std::exchange(in_xa_, false)) return SqlTarget::abandon();
  command("XA END " + xa_id());
  command("XA ROLLBACK " + xa_id());
}

std::vector<std::string> MySqlTarget::snapshot_sql() const {
  return {"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
          "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"};
}

bool MySqlTarget::try_lock(std::string_view name) {
  const auto key_of = [database = query_value("SELECT HEX(DATABASE())")](std::string_view lock) {
    return lock_key(database, lock);
  };
  return try_leased_lock({.try_lock = "SELECT NULLIF(GET_LOCK(?, 0), 0)",
                          .owner = "SELECT IS_USED_LOCK(?)",
                          .evict = "KILL CONNECTION {}",
                          .expire = "SET wait_timeout = {}",
                          .key_of = key_of},
                         name);
}

// KILL QUERY would take a second login, which may hang where this one does.
void MySqlTarget::cancel() { shutdown(socket_.get(), SHUT_RDWR); }

std::unique_ptr<Target> connect(std::string_view address, const Login& login) {
  return std::make_unique<MySqlTarget>(address, login);
}

}  // namespace trailkeep::target::mysql
