#include "login.h"

#include <filesystem>

#include "service.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

constexpr std::string_view kEncrypted = "its password is encrypted with a key of GoldenGate's";

// Removes and returns what follows the last `mark`.
std::string cut_after(std::string& text, char mark) {
  const size_t at = text.rfind(mark);
  if (at == std::string::npos) return {};
  std::string tail = text.substr(at + 1);
  text.resize(at);
  return tail;
}

void read_user(Tokens& tokens, Login& login) {
  const bool quoted = tokens.peek().is_quoted();
  login.user = tokens.bare("a user", ",");
  if (quoted && tokens.peek().glued && tokens.accept("@")) login.service = tokens.bare("a service", ",");
  if (quoted) return;
  login.service = cut_after(login.user, '@');
  if (const size_t slash = login.user.find('/'); slash != std::string::npos) {
    login.password = login.user.substr(slash + 1);
    login.user.resize(slash);
  }
}

void read_database(Tokens& tokens, Login& login) {
  if (!tokens.accept("LIBFILE")) {
    login.database = tokens.bare("a database", ",");
    return;
  }
  login.obstacle = "TARGETDB LIBFILE names no database";
  while (!tokens.at_end()) tokens.take();
}

using LoginClause = Keyword<void (*)(Tokens&, Login&)>;

constexpr LoginClause kLoginClauses[] = {
    {"TARGETDB", read_database},
    {"USERID", read_user},
    {"PASSWORD", [](Tokens& tokens, Login& login) { login.password = tokens.bare("a password", ","); }},
    {"USERIDALIAS",
     [](Tokens& tokens, Login& login) {
       const Location place = tokens.place();
       login.alias = checked_alias(tokens.bare("an alias"), place);
     }},
};

void mark_encrypted(Tokens&, Login& login) { login.obstacle = kEncrypted; }

constexpr LoginClause kLoginOptions[] = {
    {"DOMAIN", [](Tokens& tokens, Login&) { tokens.bare("a domain"); }},
    {"SESSIONCHARSET", [](Tokens& tokens, Login&) { tokens.bare("a character set"); }},
    {"THREADS", [](Tokens& tokens, Login&) { tokens.skip_brackets(); }},
    {"SYSDBA", [](Tokens&, Login&) {}},
    {"AES128", mark_encrypted},
    {"AES192", mark_encrypted},
    {"AES256", mark_encrypted},
    {"BLOWFISH", mark_encrypted},
    {"ENCRYPTKEY",
     [](Tokens& tokens, Login& login) {
       tokens.bare("a key's name");
       mark_encrypted(tokens, login);
     }},
};

// It can stand in a URL, or as a file's name, as it is.
bool is_simple_word(std::string_view text) {
  for (const char byte : text) {
    if (!is_word_byte(byte) && byte != '-' && byte != '.') return false;
  }
  return !text.empty() && text[0] != '.';
}

bool is_url(std::string_view text) { return sqlite_path(text) || text.find("://") != std::string_view::npos; }

std::optional<std::string> credential_url(FileSystem& files, const Login& login) {
  const auto credential = login.alias.empty() ? std::nullopt : read_credential(files, login.alias);
  if (!credential) return std::nullopt;
  std::string url(trim(credential->text));
  if (!is_url(url)) refuse(login.location, "the credential {} must hold the target's URL", credential->path);
  return url;
}

// Empty if the login does not lead to a database of ours.
std::string url_of(Draft& draft) {
  const Login& login = draft.login;
  if (is_url(login.database)) return login.database;

  std::string database = login.database;
  std::string address = cut_after(database, '@');
  if (address.empty()) address = login.host;
  if (!address.empty() && is_simple_word(database)) {
    if (!login.port.empty() && address.find(':') == std::string::npos) address += ":" + login.port;
    if (!login.alias.empty())
      draft.note(login.location, "USERIDALIAS names no systemd credential, so it is not used");
    return fmt::format("mysql://{}/{}", address, database);
  }

  if (!login.alias.empty()) draft.group.target.alias = login.alias;
  const std::string& service = !login.alias.empty() ? login.alias
                               : database.empty()   ? login.service
                                                    : database;
  if (!is_simple_word(service)) return {};
  draft.note(login.location, "the login is read as the name of a libpq service (pg_service.conf)");
  return "postgresql://?service=" + service;
}

}  // namespace

bool read_login(Tokens& tokens, Login& login, LoginTo database) {
  const Location start = tokens.place();
  const LoginClause* clause = database == LoginTo::Source && tokens.accept("SOURCEDB")
                                  ? kLoginClauses
                                  : tokens.accept_one_of(kLoginClauses);
  if (clause == nullptr) return false;
  if (login.location.line == 0) login.location = start;
  clause->meaning(tokens, login);
  while (tokens.more()) {
    clause = tokens.accept_one_of(kLoginClauses);
    if (clause == nullptr) clause = tokens.accept_one_of(kLoginOptions);
    if (clause == nullptr) {
      tokens.expected(
          "USERID, PASSWORD, USERIDALIAS or DOMAIN; a password with a blank or comma needs quotes");
    }
    clause->meaning(tokens, login);
  }
  return true;
}

std::string checked_alias(std::string alias, const Location& place) {
  if (!is_simple_word(alias)) refuse(place, "an alias is made of letters, digits, _, - and .");
  return alias;
}

void resolve_login(FileSystem& files, Draft& draft) {
  ReplicatSpec& group = draft.group;
  const Login& login = draft.login;
  if (auto url = credential_url(files, login)) {
    group.target.url = std::move(*url);
    group.target.alias = login.alias;
  } else if (!login.obstacle.empty()) {
    draft.note(login.location,
               fmt::format("the login cannot be used, because {}: give --target", login.obstacle));
    return;
  } else if (group.target.url.empty() && login.location.line != 0) {
    group.target.url = url_of(draft);
    if (group.target.url.empty())
      draft.note(login.location, "the login names no database of ours: give --target");
  }
  group.target.user = login.user;
  group.target.password = login.password;
  group.target.password_file = login.password_file;
  if (!login.password.empty() || !login.password_file.empty()) return;
  const std::string stem = std::filesystem::path(group.file).stem();
  if (auto credential = read_credential(files, fmt::format("trailkeep.{}.password", stem)))
    group.target.password = std::move(credential->text);
}

}  // namespace trailkeep::params
