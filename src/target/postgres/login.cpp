// The options that libpq is given, and what a failed login means.

#include <openssl/x509.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <cstdlib>
#include <map>
#include <sstream>

#include "dialects.h"
#include "postgres/results.h"
#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"

namespace trailkeep::target::postgres {
namespace {

using Options = std::map<std::string, std::string>;
using OptionList = std::unique_ptr<PQconninfoOption, ReleaseWith<PQconninfoFree>>;

// SOCI takes a connection string apart at blanks and quotes, even within a password. This URL has none.
std::string url_of(const Options& options) {
  std::string query;
  for (const auto& [keyword, value] : options) {
    if (!value.empty())
      append_item(query, keyword + "=" + boost::urls::encode(value, boost::urls::unreserved_chars), "&");
  }
  return "postgresql://?" + query;
}

Options options_in(const OptionList& list) {
  Options options;
  for (const PQconninfoOption* option = list.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  return options;
}

// With what the service file and the environment add. libpq shows that only for an attempt to connect, which
// the bad value ends before it reaches the network.
Options completed(Options options) {
  options["target_session_attrs"] = "none";
  const Handle attempt(PQconnectStart(url_of(options).c_str()));
  return options_in(OptionList(PQconninfo(attempt.get())));
}

bool names_another_host(const std::string& hosts) {
  std::istringstream list(hosts);
  for (std::string host; std::getline(list, host, ',');) {
    const bool is_socket = host.empty() || host.starts_with('/') || host.starts_with('@');
    if (!is_socket && !is_loopback(host)) return true;
  }
  return false;
}

bool has_own_authorities() {
  const char* home = std::getenv("HOME");
  if (const passwd* user = home == nullptr ? getpwuid(geteuid()) : nullptr) home = user->pw_dir;
  return home != nullptr && access(fmt::format("{}/.postgresql/root.crt", home).c_str(), F_OK) == 0;
}

// libpq's default, `prefer`, would give the password and the rows to whoever answers.
void verify_another_host(Options& options) {
  if (!options["sslmode"].empty() || std::getenv("PGSSLMODE") != nullptr) return;
  Options all = completed(options);
  if (all["sslmode"] != "prefer" || !names_another_host(all[all["hostaddr"].empty() ? "host" : "hostaddr"]))
    return;
  options["sslmode"] = "verify-full";
  if (!all["sslrootcert"].empty() || has_own_authorities()) return;
  const char* chosen = std::getenv(X509_get_default_cert_file_env());
  options["sslrootcert"] = chosen != nullptr ? chosen : X509_get_default_cert_file();
}

bool has_any(std::string_view message, std::initializer_list<const char*> signs) {
  return std::ranges::any_of(signs, [message](const char* sign) { return contains(message, sign); });
}

// libpq's own words are English, since the program never sets a locale. Of the server's, only the code
// counts.
bool is_tls_refusal(std::string_view message) {
  return has_any(message, {"certificate", "SSL was required"});
}

// libpq tells the SQLSTATE of a failed login only in a verbose message, so this logs in once more.
bool login_needs_a_person(const std::string& conninfo) {
  const Handle attempt(PQconnectStart(conninfo.c_str()));
  PQsetErrorVerbosity(attempt.get(), PQERRORS_VERBOSE);
  PQreset(attempt.get());
  if (PQstatus(attempt.get()) == CONNECTION_OK) return false;
  const std::string_view message = PQerrorMessage(attempt.get());
  return has_any(message, {":  28", ":  3D", ":  42", ":  22", ":  55000"}) || is_tls_refusal(message) ||
         PQconnectionNeedsPassword(attempt.get()) != 0 || PQping(conninfo.c_str()) == PQPING_NO_ATTEMPT;
}

}  // namespace

std::string conninfo_for(std::string_view address, const Login& login) {
  refuse_unencoded_password(login.url);
  // libpq's own message would quote the URL.
  const OptionList given(PQconninfoParse(fmt::format("postgresql:{}", address).c_str(), nullptr));
  if (!given) fail(errors::kBadUrl, "{} is not a valid PostgreSQL URL", without_password(login.url));
  Options options = {
      {"user", login.user},
      {"password", login.password},
      {"fallback_application_name", login.application},
      {"connect_timeout", std::to_string(kConnectTimeoutSeconds)},
      {"keepalives_idle", std::to_string(kKeepaliveIdleSeconds)},
      {"keepalives_interval", std::to_string(kKeepaliveIntervalSeconds)},
      {"keepalives_count", std::to_string(kKeepaliveProbes)},
      {"tcp_user_timeout", std::to_string(kUnacknowledgedLimitMs)},
  };
  for (const auto& [keyword, value] : options_in(given)) options[keyword] = value;
  options["client_encoding"] = "UTF8";
  verify_another_host(options);
  return url_of(options);
}

void raise_connect_failure(const std::string& conninfo, std::string_view message, const Peer& peer) {
  const bool silent = has_any(message, {"timeout expired", "Connection refused"});
  const ErrorCode code = !silent && login_needs_a_person(conninfo) ? errors::kLoginRefused : peer.unavailable;
  const std::string_view cause = first_line(message);
  fail(code, "cannot connect to PostgreSQL: {}{}", cause,
       is_tls_refusal(cause) ? "\n  to trust the server's CA, add sslrootcert=FILE to the URL; to connect "
                               "unverified, sslmode=prefer"
                             : "");
}

}  // namespace trailkeep::target::postgres
