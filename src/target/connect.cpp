#include <arpa/inet.h>

#include "dialects.h"
#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"

namespace trailkeep::target {

void refuse_unencoded_password(std::string_view url) {
  if (password_part(url).find_first_of("@/") != std::string_view::npos)
    fail(errors::kBadUrl, "in the password of a URL, write @ as %40 and / as %2F");
}

bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return equal_ignoring_case(host, "localhost");
}

std::unique_ptr<Target> connect(const Login& login) {
  const KnownWait waiting;
  const std::string scheme = scheme_of(login.url);
  const std::string_view address = std::string_view(login.url).substr(login.url.find(':') + 1);
  if (scheme == "sqlite" && contains(login.url, ":")) return connect_sqlite(address, login);
  refuse_unencoded_password(login.url);
  if (address.starts_with("//")) {
    if (scheme == "postgresql" || scheme == "postgres") return connect_postgres(address, login);
    if (scheme == "mysql" || scheme == "mariadb") return connect_mysql(address, login);
  }
  fail(errors::kBadUrl, "a target's URL starts with postgresql://, mysql:// or sqlite:");
}

}  // namespace trailkeep::target
