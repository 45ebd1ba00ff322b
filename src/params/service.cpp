#include "service.h"

#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"

namespace trailkeep::params {
namespace {

// Without its line end. Nothing if there is no such file.
std::optional<std::string> read_secret(FileSystem& files, const std::string& path) {
  constexpr size_t kMaxSecretBytes = 65536;
  const auto bytes = read_file(files, path, kMaxSecretBytes);
  if (!bytes) return std::nullopt;
  std::string text = decode_text_file(*bytes, path);
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

}  // namespace

std::string default_state_dir(const std::string& group_file, std::string usual) {
  const bool installed =
      std::filesystem::absolute(group_file).lexically_normal().parent_path() == kSystemConfigDir;
  return installed ? "/var/lib/trailkeep" : std::move(usual);
}

Address checked_address(std::string_view text, const Location& place) {
  const size_t colon = text.rfind(':');
  Address address{"127.0.0.1"};
  if (colon != std::string_view::npos) {
    address.host = text.substr(0, colon);
    text.remove_prefix(colon + 1);
  }
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  if (std::from_chars(text.begin(), text.end(), address.port).ptr != text.end() || address.port == 0 ||
      address.host.empty() || (!bracketed && address.host.find_first_of(":/") != std::string::npos)) {
    refuse(place, "expected a port from 1 to 65535, or an address and a port, as in 0.0.0.0:9465");
  }
  return address;
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::string password_of(const DatabaseSpec& database, FileSystem& files) {
  if (database.password_file.empty()) return database.password;
  std::optional<std::string> password = read_secret(files, database.password_file);
  if (!password) fail(errors::kFileAccess, "there is no password file {}", database.password_file);
  return std::move(*password);
}

std::optional<Credential> read_credential(FileSystem& files, const std::string& name) {
  const char* folder = std::getenv("CREDENTIALS_DIRECTORY");
  std::string path = join_path(folder != nullptr ? folder : "/etc/credstore", name);
  if (folder == nullptr && access(path.c_str(), R_OK) != 0) return std::nullopt;
  auto text = read_secret(files, path);
  return text ? std::optional(Credential{std::move(path), std::move(*text)}) : std::nullopt;
}

}  // namespace trailkeep::params
