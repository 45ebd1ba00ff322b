#include <netinet/in.h>
#include <sys/socket.h>

#include "operating.h"
#include "trailkeep/base/descriptor.h"

namespace trailkeep::test {
namespace {

sockaddr_in on_loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// The group starts with its port taken.
class Monitoring : public testing::Test {
 protected:
  Monitoring() : squatter(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address = on_loopback(0);
    socklen_t length = sizeof address;
    EXPECT_EQ(bind(squatter.get(), reinterpret_cast<sockaddr*>(&address), length), 0);
    getsockname(squatter.get(), reinterpret_cast<sockaddr*>(&address), &length);
    port = ntohs(address.sin_port);
    fixture.yaml(fmt::format("monitor: {}\nmaps: {{source: SHOP.*, history: h}}\n", port));
    fixture.commit(
        1, {insert(awkward, {1, "secret"}), erase(awkward, {1, "secret"}), insert(awkward, {2, "secret"})});
    daemon.emplace(fixture.command({"run"}));
    EXPECT_TRUE(logs(*daemon, "cannot listen at 127.0.0.1"));
    squatter = Descriptor();
    EXPECT_TRUE(logs(*daemon, "the status page is at"));
    EXPECT_TRUE(eventually([&] { return info_at(fixture, "/at_eof") == "true"; }));
  }

  std::string url(const std::string& path) const { return fmt::format("http://127.0.0.1:{}{}", port, path); }
  // The body, and then the status code.
  std::string get(const std::string& path, Lines options = {}) const {
    options.insert(options.begin(), {"curl", "-s", "--noproxy", "*", "-w", "%{http_code}", url(path)});
    return run(options).out;
  }

  const trail::TableDef awkward = keyed_table(R"(SHOP.<b>A\&amp;)", {"A"});
  Fixture fixture{Engine::Sqlite};
  Descriptor squatter;
  uint16_t port = 0;
  std::optional<Process> daemon;
};

TEST_F(Monitoring, MetricsPassPromtoolAndFeedEveryAlertRule) {
  const std::string metrics = get("/metrics", {"-w", ""});
  EXPECT_THAT(run({"sh", "-c", R"(promtool check metrics <"$0")", fixture.folder.write("metrics", metrics)}),
              succeeds());
  for (const char* line :
       {R"(trailkeep_state{group="g",state="running"} 1)", R"(trailkeep_changes_total{group="g"} 3)",
        R"(trailkeep_outcomes_total{group="g",outcome="discarded"} 0)",
        R"(trailkeep_source_commit_timestamp_seconds{group="g"} 1767225601)",
        R"(source="SHOP.<b>A\\&amp;",target="h",operation="inserts"} 2)"}) {
    EXPECT_THAT(metrics, HasSubstr(line + std::string("\n")));
  }

  const std::string rules = contents_of(source_path("monitoring/alerts.yml"));
  for (size_t at = 0; (at = rules.find("trailkeep_", at + 1)) != std::string::npos;) {
    const std::string name = rules.substr(at, rules.find_first_of("{[) ", at) - at);
    EXPECT_THAT(metrics, HasSubstr("\n" + name + "{"));
  }
  EXPECT_THAT(run({"promtool", "test", "rules", source_path("tests/operations/alerts_test.yml")}),
              succeeds());
}

TEST_F(Monitoring, AnswersProbesAndNothingElseThoughClientsHang) {
  std::vector<Descriptor> silent(100);
  for (Descriptor& client : silent) {
    client = Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = on_loopback(port);
    ASSERT_EQ(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  EXPECT_EQ(get("/healthz"), "ok\n200");
  EXPECT_EQ(get("/readyz?x=1"), "running\n200");
  EXPECT_THAT(get("/healthz", {"--head"}), testing::EndsWith("\r\n\r\n200"));
  EXPECT_EQ(json_at(get("/status.json", {"-w", ""}), "/csn"), "1");
  EXPECT_THAT(get("/stop", {"-X", "POST"}), testing::EndsWith("405"));
  EXPECT_THAT(get("/stop"), testing::EndsWith("404"));
  EXPECT_THAT(get("/", {"-H", "Host: example.com"}), testing::EndsWith("403"));
  EXPECT_THAT(get("/", {"-H", "Cookie: " + std::string(9000, 'x')}), Not(testing::EndsWith("200")));
  EXPECT_TRUE(daemon->running());
}

TEST_F(Monitoring, ChromiumShowsThePageWithPlotsAndNamesAsText) {
  const Scratch profile;
  Lines chromium = {"chromium",
                    "--headless",
                    "--disable-gpu",
                    "--disable-quic",
                    "--no-first-run",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--disable-sync",
                    "--user-data-dir=" + profile.path(),
                    "--dump-dom",
                    url("/")};
  if (geteuid() == 0) chromium.emplace_back("--no-sandbox");
  const std::string page = run(chromium).out;
  EXPECT_THAT(
      page, AllOf(HasSubstr(R"(class="running">RUNNING)"), HasSubstr(R"(aria-label="Lag in seconds")"),
                  HasSubstr(R"(aria-label="Changes a second")"), HasSubstr("<polyline points="),
                  HasSubstr(R"(<td>SHOP.&lt;b&gt;A\&amp;amp;</td><td>h</td><td>2</td><td>0</td><td>1</td>)"),
                  Not(HasSubstr("secret")), Not(HasSubstr("src="))));
}

}  // namespace
}  // namespace trailkeep::test
