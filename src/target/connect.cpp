#include "dialects.h"
#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// `:PASSWORD` as its writer meant it, even where it holds characters that should have been encoded.
std::string_view password_part(std::string_view url) {
  const size_t slashes = url.find("//");
  if (slashes == kNowhere) return {};
  url.remove_prefix(slashes + 2);
  // An @ in the value of an option, after the path, does not end a password.
  const size_t at = url.substr(0, url.find('=', url.find('?', url.find('/')))).rfind('@');
  const size_t colon = url.find(':');
  return at == kNowhere || colon > at ? std::string_view() : url.substr(colon, at - colon);
}

std::string scheme_of(std::string_view url) { return to_lower(url.substr(0, url.find(':'))); }

}  // namespace

std::string without_password(std::string_view url) {
  if (scheme_of(url) == "sqlite") return std::string(url);
  std::string text(url);
  if (const std::string_view part = password_part(url); !part.empty())
    text.erase(part.data() - url.data(), part.size());
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("?& =", start), text.size());
    if (text[end] != '=') {
      start = end + 1;
      continue;
    }
    const size_t next = std::min(text.find('&', end), text.size() - 1) + 1;
    if (contains(to_lower(text.substr(start, end - start)), "password")) {
      text.erase(start, next - start);
    } else {
      start = end + 1;
    }
  }
  if (text.ends_with('?') || text.ends_with('&')) text.pop_back();
  return text;
}

void refuse_unencoded_password(std::string_view url) {
  if (password_part(url).find_first_of("@/") != kNowhere)
    fail(ExitCode::Config, "in the password of a URL, write @ as %40 and / as %2F");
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
  fail(ExitCode::Config, "a target's URL starts with postgresql://, mysql:// or sqlite:");
}

}  // namespace trailkeep::target
