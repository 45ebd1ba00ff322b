#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "connections/group_fixture.h"
#include "trailkeep/base/descriptor.h"

namespace trailkeep::test {
namespace {

const std::string kAddress = "198.51.100.1";

// Each test has a network of its own, which leads nowhere, and in which this host also has kAddress.
class AnotherHost : public testing::TestWithParam<Engine> {
 protected:
  void SetUp() override {
    is_in_own_network_ = unshare(CLONE_NEWNET) == 0;
    if (!is_in_own_network_) GTEST_SKIP() << "needs the right to make a network namespace";
    ASSERT_THAT(run({"ip", "link", "set", "lo", "up"}), succeeds());
    ASSERT_THAT(run({"ip", "address", "add", kAddress + "/32", "dev", "lo"}), succeeds());
    for (const auto& [name, address] : {std::pair{"right", kAddress}, {"misnamed", "198.51.100.2"}}) {
      ASSERT_THAT(
          run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
               "-subj", fmt::format("/CN={}", name), "-addext", "subjectAltName=IP:" + address, "-keyout",
               keys / name + ".key", "-out", keys / name + ".crt"}),
          succeeds());
    }
    keys.write("hba", "host all all all trust\n");
    if (geteuid() == 0) run({"chown", "-R", "nobody", keys.path()});
  }

  void TearDown() override {
    fixture.reset();
    server_.reset();
    if (is_in_own_network_) setns(usual_network_.get(), CLONE_NEWNET);
  }

  static bool is_postgres() { return GetParam() == Engine::PostgreSql; }

  // With no TLS if no certificate is named.
  void start(const std::string& certificate) {
    Lines settings = is_postgres() ? Lines{"listen_addresses=*", "hba_file=" + keys / "hba"}
                                   : Lines{"bind_address=0.0.0.0"};
    const char* suffix = is_postgres() ? "_file" : "";
    if (!certificate.empty()) {
      settings.push_back(fmt::format("ssl_cert{}={}.crt", suffix, keys / certificate));
      settings.push_back(fmt::format("ssl_key{}={}.key", suffix, keys / certificate));
      if (is_postgres()) settings.emplace_back("ssl=on");
    } else if (!is_postgres() && !mysql_is_mariadb()) {
      settings.emplace_back("tls_version=");
    }
    fixture.emplace(server_.emplace(GetParam(), settings));
    fixture->db.exec(is_postgres() ? "create user far superuser"
                                   : "create user far; grant all on *.* to far");
    url = fixture->db.url_for("far");
    url.replace(url.find("127.0.0.1"), 9, kAddress);
  }

  Outcome check(const std::string& at, Lines environment = {}) const {
    environment.push_back("HOME=" + keys.path());
    return fixture->call_at(at, {"check"}, {}, {environment});
  }

  static std::string unverified() { return is_postgres() ? "sslmode=prefer" : "ssl-verify-server-cert=0"; }
  static std::string authority() { return is_postgres() ? "sslrootcert=" : "ssl-ca="; }

  Scratch keys;
  std::optional<GroupFixture> fixture;
  std::string url;

 private:
  Descriptor usual_network_{open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)};
  bool is_in_own_network_ = false;
  std::optional<Server> server_;
};
INSTANTIATE_TEST_SUITE_P(On, AnotherHost, testing::Values(Engine::PostgreSql, Engine::MySql),
                         testing::PrintToStringParamName());

TEST_P(AnotherHost, WithoutTlsIsRefusedUnlessTheUserSaysOtherwise) {
  start("");
  EXPECT_THAT(check(url), exits(78, {unverified()}));
  EXPECT_THAT(fixture->run_at(url), exits(78, {unverified()}));
  EXPECT_THAT(fixture->run_at(url + "?" + unverified()), succeeds());
  EXPECT_THAT(check(fixture->db.url()), succeeds());
  if (!is_postgres()) return;

  const std::string port = std::to_string(std::stoi(url.substr(url.rfind(':') + 1)));
  const std::string hostless = fmt::format("postgresql://far@:{}/{}", port, fixture->db.name());
  const std::string services =
      "PGSERVICEFILE=" +
      keys.write("services", fmt::format("[far]\nhost={0}\n[plain]\nhost={0}\nsslmode=disable\n", kAddress));
  EXPECT_THAT(check(hostless, {"PGHOST=" + kAddress}), exits(78, {unverified()}));
  EXPECT_THAT(check(hostless + "?host=localhost&hostaddr=" + kAddress), exits(78, {unverified()}));
  EXPECT_THAT(check(hostless + "?service=far", {services}), exits(78, {unverified()}));
  EXPECT_THAT(check(hostless + "?service=plain", {services}), succeeds());
  EXPECT_THAT(check(url, {"PGSSLMODE=prefer"}), succeeds());
}

TEST_P(AnotherHost, NeedsACertificateThatTheSystemOrTheUrlTrusts) {
  start("right");
  EXPECT_THAT(check(url), exits(78, {"certificate", authority()}));
  EXPECT_THAT(check(url + "?" + authority() + keys / "right.crt"), succeeds());
  EXPECT_THAT(check(url, {"SSL_CERT_FILE=" + keys / "right.crt"}), succeeds());
  EXPECT_THAT(check(url + "?" + unverified()), succeeds());
}

TEST_P(AnotherHost, NeedsACertificateOfItsOwnName) {
  start("misnamed");
  EXPECT_THAT(check(url, {"SSL_CERT_FILE=" + keys / "misnamed.crt"}), exits(78, {"certificate"}));
  EXPECT_THAT(check(url + "?" + authority() + keys / "misnamed.crt"), exits(78, {"certificate"}));
}

}  // namespace
}  // namespace trailkeep::test
