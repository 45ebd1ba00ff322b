// Chooses the database by its URL. This is the only file outside their folders that names them all.

#include <arpa/inet.h>

#include <algorithm>

#include "dialects.h"
#include "mysql/connect.h"
#include "postgres/connect.h"
#include "sql.h"
#include "sqlite/connect.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"

namespace trailkeep::target {
namespace {

struct Scheme {
  std::string_view start;
  std::unique_ptr<Target> (*connect)(std::string_view address, const Login& login);
};

constexpr Scheme kSchemes[] = {
    {"postgresql://", postgres::connect}, {"postgres://", postgres::connect}, {"mysql://", mysql::connect},
    {"mariadb://", mysql::connect},       {"sqlite:", sqlite::connect},
};

}  // namespace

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
  const size_t colon = login.url.find(':');
  const std::string url = scheme_of(login.url) + login.url.substr(std::min(colon, login.url.size()));
  std::string starts;
  for (const Scheme& scheme : kSchemes) {
    append_item(starts, scheme.start);
    if (!url.starts_with(scheme.start)) continue;
    if (scheme.start.ends_with("//")) refuse_unencoded_password(url);
    return scheme.connect(std::string_view(url).substr(colon + 1), login);
  }
  fail(errors::kBadUrl, "a target's URL starts with one of {}", starts);
}

}  // namespace trailkeep::target
