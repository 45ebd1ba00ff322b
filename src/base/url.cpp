#include "trailkeep/base/url.h"

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

}  // namespace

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

// With a % it could spell anything.
bool names_a_secret(std::string_view name) {
  const std::string lower = to_lower(name);
  return contains(lower, "pass") || contains(lower, "pwd") || contains(lower, "secret") ||
         contains(lower, "%");
}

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
    if (const std::string option = text.substr(start, end - start);
        option != "passfile" && names_a_secret(option)) {
      text.erase(start, next - start);
    } else {
      start = end + 1;
    }
  }
  if (text.ends_with('?') || text.ends_with('&')) text.pop_back();
  return text;
}

}  // namespace trailkeep
