#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "operating.h"

namespace trailkeep::test {
namespace {

// Adds transactions of 20 rows to the trail for as long as it lives.
class Load {
 public:
  explicit Load(Fixture& fixture)
      : thread_([this, &fixture](const std::stop_token& stop) {
          for (uint64_t csn = 1; !stop.stop_requested(); ++csn) {
            std::vector<Edit> edits;
            while (edits.size() < 20) edits.push_back(insert(kItems, {rows_++, "a"}));
            fixture.commit(csn, edits);
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
          }
        }) {}

  int finish() {
    thread_ = {};
    return rows_;
  }

 private:
  int rows_ = 0;
  std::jthread thread_;
};

class Standby : public OnEachEngine {
 protected:
  bool is_writer(const Process& process) const {
    if (!eventually([&] { return process.err_so_far().find("is connected to") != std::string::npos; }))
      return false;
    const std::string count = fixture.value_so_far("select count(*) from log");
    return eventually([&] { return fixture.value_so_far("select count(*) from log") != count; });
  }
};
RUN_ON_EACH_ENGINE(Standby);

// To the server a frozen process looks as one whose host has vanished does, but for the lack of any TCP
// timeout.
TEST_P(Standby, TakesOverUnderLoadFromAFrozenAndFromAKilledWriter) {
  map_to_log(fixture);
  fixture.writer({.file_bytes = 200'000});
  Load load(fixture);
  Process first(fixture.command({"run"}));
  ASSERT_TRUE(is_writer(first));
  Process second(fixture.command({"run"}));
  ASSERT_TRUE(logs(second, "standing by"));
  EXPECT_EQ(info_at(fixture, "/pid"), std::to_string(first.id()));
  EXPECT_EQ(info_at(fixture, "/standbys"), "1");

  // SQLite's writers share a host, and a frozen one keeps the file locked. PostgreSQL 13 ends no idle
  // session.
  const bool can_evict =
      GetParam() == Engine::MySql || (GetParam() == Engine::PostgreSql && fixture.db.major_release() >= 14);
  if (can_evict) {
    first.signal(SIGSTOP);
    ASSERT_TRUE(is_writer(second)) << second.err_so_far();
    first.signal(SIGCONT);
    ASSERT_TRUE(logs(first, "standing by"));
  }
  (can_evict ? second : first).signal(SIGKILL);
  const int rows = load.finish();
  ASSERT_TRUE(log_has_rows(fixture, rows));
  fixture.commit(1'000'000, {insert(kItems, {rows, "a"})});
  ASSERT_TRUE(log_has_rows(fixture, rows + 1));
  EXPECT_THAT(fixture.call({"stop"}), succeeds());
  EXPECT_EQ(fixture.value("select count(*), count(distinct id) from log"), fmt::format("{0}|{0}", rows + 1));
}

// A server that offers TLS, with a user who needs a password.
class Guarded : public testing::TestWithParam<Engine> {
 protected:
  Guarded() : server(GetParam(), tls_settings()), fixture(server) {
    fixture.db.exec(is_postgres() ? "create role password_user superuser login password 'p@ss w/rd'"
                                  : "create user password_user identified by 'p@ss w/rd' require ssl;"
                                    "grant all on *.* to password_user");
    commit_ids(fixture, 1, 1);
  }

  static bool is_postgres() { return GetParam() == Engine::PostgreSql; }

  std::vector<std::string> tls_settings() const {
    for (const std::string name : {"ours", "other"}) {
      EXPECT_THAT(run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                       "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                       keys / name + ".key", "-out", keys / name + ".crt"}),
                  succeeds());
    }
    if (geteuid() == 0) run({"chown", "-R", "nobody", keys.path()});
    if (is_postgres())
      return {"ssl=on", "ssl_cert_file=" + keys / "ours.crt", "ssl_key_file=" + keys / "ours.key"};
    return {"ssl_cert=" + keys / "ours.crt", "ssl_key=" + keys / "ours.key"};
  }

  Outcome attempt(const std::string& settings, const Lines& environment = {},
                  const std::string& authority = "ours") {
    return attempt_at(fixture.db.url_for("password_user") + trusting(authority), settings, environment);
  }

  std::string trusting(const std::string& authority) const {
    return (is_postgres() ? "?sslmode=verify-full&sslrootcert=" : "?ssl-ca=") + keys / authority + ".crt";
  }

  Outcome attempt_at(const std::string& url, const std::string& settings, const Lines& environment = {}) {
    fixture.yaml("trail: dirdat/tr\ntarget: " + url + "\nmaps: {source: SHOP.T, history: h}\n" + settings);
    Launch launch{environment};
    launch.environment.push_back("HOME=" + fixture.folder / "home");
    Outcome outcome = run_trailkeep({"check", fixture.group_file()}, launch);
    if (outcome.exit_code == 0) outcome = run_trailkeep({"run", fixture.group_file(), "--once"}, launch);
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("w/rd")));
    return outcome;
  }

  Scratch keys;
  Server server;
  Fixture fixture;
};
INSTANTIATE_TEST_SUITE_P(On, Guarded, testing::Values(Engine::PostgreSql, Engine::MySql),
                         testing::PrintToStringParamName());

TEST_P(Guarded, TakesAPasswordFromEachPlaceOverVerifiedTls) {
  EXPECT_THAT(attempt(""), fails(errors::kLoginRefused));
  EXPECT_THAT(attempt("password_file: none\n"), fails(errors::kFileAccess));

  fixture.folder.write("secret", "\xEF\xBB\xBFp@ss w/rd\r\n");
  EXPECT_THAT(attempt("password_file: secret\n"), succeeds({"read 1 change in"}));
  const Outcome untrusted = attempt("password_file: secret\n", {}, "other");
  EXPECT_NE(untrusted.exit_code, 0);
  EXPECT_THAT(untrusted.err, HasSubstr("certificate"));

  fixture.folder.write("credentials/trailkeep.g.password", "p@ss w/rd\n");
  EXPECT_THAT(attempt("", {"CREDENTIALS_DIRECTORY=" + fixture.folder / "credentials"}), succeeds());

  std::filesystem::permissions(is_postgres()
                                   ? fixture.folder.write("home/.pgpass", "*:*:*:*:p@ss w/rd\n")
                                   : fixture.folder.write("home/.my.cnf", "[client]\npassword='p@ss w/rd'\n"),
                               std::filesystem::perms::owner_read);
  EXPECT_THAT(attempt(""), succeeds());

  EXPECT_THAT(attempt("password: p@ss w/rd\n"), succeeds());
  for (const char* file : {"state/g.report", "state/g.status"})
    EXPECT_THAT(contents_of(fixture.folder / file),
                AllOf(HasSubstr("password_user"), Not(HasSubstr("w/rd"))));
}

TEST_P(Guarded, UsesTlsUnaskedAndRefusesACertificateOfAnotherName) {
  const std::string password = "password: p@ss w/rd\n";
  std::string url = fixture.db.url_for("password_user");
  EXPECT_THAT(attempt_at(url, password), succeeds());

  const std::string address = "127.0.0.1";
  url.replace(url.find(address), address.size(), "localhost");
  EXPECT_THAT(attempt_at(url + trusting("ours"), password), fails(errors::kLoginRefused, {"certificate"}));
  const char* any_name = is_postgres() ? "&sslmode=verify-ca" : "&ssl-verify-server-cert=0";
  EXPECT_THAT(attempt_at(url + trusting("ours") + any_name, password), succeeds());
  EXPECT_THAT(attempt_at(url + trusting("other") + any_name, password),
              fails(errors::kLoginRefused, {"certificate"}));
}

}  // namespace
}  // namespace trailkeep::test
