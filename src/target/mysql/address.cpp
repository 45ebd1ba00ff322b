#include "mysql/address.h"

#include <mysql.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/url.hpp>
#include <cstdlib>
#include <map>
#include <memory>
#include <sstream>

#include "dialects.h"
#include "sql.h"
#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/files.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::mysql {
namespace {

namespace urls = boost::urls;

// By SOCI's names for them.
using Options = std::map<std::string, std::string>;

// Not one of SOCI's.
constexpr const char* kChecksName = "ssl-verify-server-cert";

// The first source of an option wins.
void offer(Options& options, const std::string& name, std::string_view value) {
  if (!value.empty()) options.emplace(name, value);
}

// Users write passwords and names as they are, but for the characters that have a meaning in a URL.
std::string encoded_but_for(std::string_view text, const urls::grammar::lut_chars& kept) {
  std::string encoded;
  for (const char byte : text) encoded += byte == '%' ? "%" : urls::encode({&byte, 1}, kept);
  return encoded;
}

// Boost 1.81 ends a host after what looks like an IPv4 address, takes whatever follows the authority for a
// path, and lets a port overflow.
urls::url parse_url(std::string_view address) {
  address.remove_prefix(2);
  const std::string_view authority = address.substr(0, address.find('/'));
  const size_t host_start = authority.rfind('@') + 1;
  std::string host(authority.substr(host_start));
  if (!host.empty() && host[0] >= '0' && host[0] <= '9') host.insert(0, "%3");
  const std::string text =
      fmt::format("mysql://{}{}{}", encoded_but_for(authority.substr(0, host_start), urls::pchars), host,
                  encoded_but_for(address.substr(authority.size()), urls::pchars + "/?"));
  const auto url = urls::parse_uri(text);
  if (!url || !url->path().starts_with('/') || url->path() == "/" ||
      std::strtoull(std::string(url->port()).c_str(), nullptr, 10) > UINT16_MAX) {
    fail(errors::kBadUrl,
         "a MySQL URL has the form mysql://USER:PASSWORD@HOST:PORT/DATABASE, with % written as %25");
  }
  return *url;
}

void read_query(const urls::url_view& url, Options& options) {
  static const std::map<std::string_view, std::string> kNames = {{"user", "user"},
                                                                 {"password", "password"},
                                                                 {"socket", "unix_socket"},
                                                                 {"ssl-ca", "sslca"},
                                                                 {"ssl-cert", "sslcert"},
                                                                 {"ssl-key", "sslkey"},
                                                                 {"ssl-verify-server-cert", kChecksName},
                                                                 {"connect-timeout", "connect_timeout"}};
  for (const auto& option : url.encoded_params()) {
    if (option.key.empty() && !option.has_value) continue;
    std::string name = to_lower(option.key.decode());
    std::replace(name.begin(), name.end(), '_', '-');
    const auto known = kNames.find(name);
    if (known == kNames.end()) {
      fail(errors::kBadUrl,
           "a MySQL URL takes only the options user, password, socket, ssl-ca, ssl-cert, ssl-key, "
           "ssl-verify-server-cert and connect-timeout");
    }
    offer(options, known->second, option.value.decode());
  }
}

// The `mysql` program allows a comment after a value, and names in any case. The client library does not.
std::string plain_option_line(const std::string& line) {
  if (trim(line).starts_with('!')) return line;
  const size_t equals = std::min(line.find('='), line.size());
  const std::string_view value = trim(std::string_view(line).substr(std::min(equals + 1, line.size())));
  const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
  const size_t end = is_quoted ? line.rfind(value[0]) + 1 : line.find('#', equals);
  return to_lower(line.substr(0, equals)) + line.substr(equals, end - equals);
}

Descriptor plain_copy_of(const std::string& path) {
  std::istringstream lines(decode_text_file(read_file(real_files(), path, 1 << 20).value_or(""), path));
  std::string text;
  for (std::string line; std::getline(lines, line);) text += plain_option_line(line) + "\n";
  Descriptor copy(memfd_create("my.cnf", MFD_CLOEXEC));
  if (!copy || write(copy.get(), text.data(), text.size()) != std::ssize(text)) fail_on_file("copy", path);
  return copy;
}

// The client library reads MYSQL_PWD, but SOCI gives it no chance to read this file. It does so at the start
// of an attempt to connect, which an empty list of hosts ends before it opens a socket.
void read_option_file(Options& options) {
  const char* home = std::getenv("HOME");
  const std::string path = home == nullptr ? "" : join_path(home, ".my.cnf");
  if (access(path.c_str(), R_OK) != 0) return;
  const Descriptor copy = plain_copy_of(path);
  const std::unique_ptr<MYSQL, decltype(&mysql_close)> reader(mysql_init(nullptr), mysql_close);
  if (!reader) fail(errors::kTargetUnavailable, "cannot start MySQL's client library");
  mysql_options(reader.get(), MYSQL_READ_DEFAULT_FILE, fmt::format("/proc/self/fd/{}", copy.get()).c_str());
  mysql_real_connect(reader.get(), ",", nullptr, nullptr, nullptr, 0, nullptr, CLIENT_REMEMBER_OPTIONS);
  if (reader->options.user != nullptr) offer(options, "user", reader->options.user);
  if (reader->options.password != nullptr) offer(options, "password", reader->options.password);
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
  const urls::url url = parse_url(text);
  const std::string host = url.host_address();
  const std::string database = url.path().substr(1);
  offer(options, "user", url.user());
  offer(options, "password", url.password());
  offer(options, "port", url.port());
  offer(options, "db", database);
  read_query(url, options);
  move_settings_into_host(options, host);
  offer(options, "user", login.user);
  offer(options, "password", login.password);
  if (!options.contains("password")) read_option_file(options);
  offer(options, "charset", "utf8mb4");
  offer(options, "connect_timeout", std::to_string(kConnectTimeoutSeconds));
  return {database, host, options.contains("sslca"), connection_string(options)};
}

}  // namespace trailkeep::target::mysql
