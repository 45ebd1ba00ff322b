#include "mysql/address.h"

#include <mysql.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "dialects.h"
#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/files.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::mysql {
namespace {

// By SOCI's names for them.
using Options = std::map<std::string, std::string>;

// Not one of SOCI's.
constexpr const char* kChecksName = "ssl-verify-server-cert";

// What may follow a backslash in an option file, and what it stands for.
constexpr std::string_view kEscapes = "\\'\"nrtbs";
constexpr std::string_view kEscaped = "\\'\"\n\r\t\b ";

// Removes and returns what precedes the first `separator`, and removes that too.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (contains(text, "%")) {
    decoded += take_until(text, '%');
    const std::optional<std::string> byte = from_hex(text.substr(0, 2));
    if (!byte || byte->empty()) fail(errors::kBadUrl, "in a URL, write % as %25");
    decoded += *byte;
    text.remove_prefix(2);
  }
  return decoded += text;
}

// The first source of an option wins.
void offer(Options& options, const std::string& name, std::string_view value) {
  if (!value.empty()) options.emplace(name, value);
}

void read_query(std::string_view query, Options& options) {
  static const std::map<std::string_view, std::string> kNames = {{"user", "user"},
                                                                 {"password", "password"},
                                                                 {"socket", "unix_socket"},
                                                                 {"ssl-ca", "sslca"},
                                                                 {"ssl-cert", "sslcert"},
                                                                 {"ssl-key", "sslkey"},
                                                                 {"ssl-verify-server-cert", kChecksName},
                                                                 {"connect-timeout", "connect_timeout"}};
  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    std::string name = to_lower(take_until(value, '='));
    std::replace(name.begin(), name.end(), '_', '-');
    const auto known = kNames.find(name);
    if (known == kNames.end()) {
      fail(errors::kBadUrl,
           "a MySQL URL takes only the options user, password, socket, ssl-ca, ssl-cert, ssl-key, "
           "ssl-verify-server-cert and connect-timeout");
    }
    offer(options, known->second, percent_decoded(value));
  }
}

std::string option_file_value(std::string_view text) {
  text = trim(text);
  const bool quoted = text.starts_with('"') || text.starts_with('\'');
  text = quoted ? text.substr(1, text.rfind(text[0]) - 1) : trim(take_until(text, '#'));
  std::string value;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t escape =
        text[i] == '\\' && i + 1 < text.size() ? kEscapes.find(text[i + 1]) : kEscapes.size();
    value += escape < kEscapes.size() ? kEscaped[escape] : text[i];
    if (escape < kEscapes.size()) ++i;
  }
  return value;
}

// SOCI gives the client library no chance to read this file itself. The library does read MYSQL_PWD.
void read_option_file(Options& options) {
  const char* home = std::getenv("HOME");
  if (home == nullptr) return;
  const std::string path = join_path(home, ".my.cnf");
  if (access(path.c_str(), R_OK) != 0) return;
  const std::string content = decode_text_file(read_file(real_files(), path, 1 << 20).value_or(""), path);
  Options found;
  bool for_clients = false;
  for (std::string_view rest = content; !rest.empty();) {
    std::string_view line = trim(take_until(rest, '\n'));
    if (line.starts_with('[')) for_clients = to_lower(line).starts_with("[client]");
    const std::string name = to_lower(trim(take_until(line, '=')));
    if (for_clients && (name == "user" || name == "password")) found[name] = option_file_value(line);
  }
  for (const auto& [name, value] : found) offer(options, name, value);
}

// SOCI passes on few options, but the client takes any in place of a host: as NAME=VALUE, with semicolons.
void move_settings_into_host(Options& options, const std::string& host) {
  if (host.find_first_of(";{}= ") != std::string::npos) fail(errors::kBadUrl, "the URL's host is not a name");
  const bool has_authority = options.contains("sslca");
  const auto checks_name = options.extract(kChecksName);
  if (checks_name && checks_name.mapped() != "0" && checks_name.mapped() != "1")
    fail(errors::kBadUrl, "{} is 0 or 1", kChecksName);

  // The client takes `localhost` to mean its socket, and would ignore the port.
  const bool uses_network = !host.empty() && (host != "localhost" || options.contains("port"));
  // With no CA given, the client trusts those of the system.
  const bool verifies =
      checks_name ? checks_name.mapped() == "1" : has_authority || (uses_network && !is_loopback(host));
  // Despite its name, ssl-enforce means TLS if the server offers it.
  options["host"] =
      fmt::format("host={};protocol={};ssl-enforce={:d};{}={:d}", host.empty() ? "localhost" : host,
                  static_cast<int>(uses_network ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_DEFAULT), uses_network,
                  kChecksName, verifies);
}

std::string connection_string(const Options& options) {
  std::string text;
  for (const auto& [name, value] : options) {
    text += name + "='";
    for (const char byte : value) text.append(byte == '\'' || byte == '\\' ? "\\" : "") += byte;
    text += "' ";
  }
  return text;
}

}  // namespace

Address parse_address(std::string_view text, const Login& login) {
  Options options;
  text.remove_prefix(2);
  if (contains(text.substr(0, text.find('/')), "@")) {
    std::string_view password = take_until(text, '@');
    offer(options, "user", percent_decoded(take_until(password, ':')));
    offer(options, "password", percent_decoded(password));
  }
  std::string_view port = take_until(text, '/');
  const bool bracketed = port.starts_with('[');
  const std::string host =
      percent_decoded(bracketed ? take_until(port, ']').substr(1) : take_until(port, ':'));
  if (bracketed) take_until(port, ':');
  const std::string database = percent_decoded(take_until(text, '?'));
  if (database.empty() || port.size() > 5 || port.find_first_not_of("0123456789") != std::string_view::npos) {
    fail(errors::kBadUrl, "a MySQL URL has the form mysql://USER@HOST:PORT/DATABASE");
  }
  offer(options, "port", port);
  offer(options, "db", database);
  read_query(text, options);
  move_settings_into_host(options, host);
  offer(options, "user", login.user);
  offer(options, "password", login.password);
  if (!options.contains("password")) read_option_file(options);
  offer(options, "charset", "utf8mb4");
  offer(options, "connect_timeout", std::to_string(kConnectTimeoutSeconds));
  return {database, host, options.contains("sslca"), connection_string(options)};
}

}  // namespace trailkeep::target::mysql
