#include <fmt/core.h>

#include <filesystem>

#include "fixture/certificates.h"
#include "limits/capped.h"

namespace trailkeep::test {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kFourGiB = uint64_t{4} << 30;

bool has_logged(const Capped& process, const std::string& piece) {
  return eventually([&] { return process.log_so_far().find(piece) != std::string::npos; });
}

TEST(Limits, OfARequestToTheMonitorOrTheControlSocket) {
  Fixture fixture(Engine::Sqlite);
  const int port = unused_port();
  fixture.yaml(fmt::format("monitor: {}\nmaps: {{source: SHOP.T, history: h}}", port));
  Capped daemon(fixture.command({"run"}), fixture.folder.path());
  ASSERT_TRUE(has_logged(daemon, "the status page is at"));
  std::string socket;
  ASSERT_TRUE(eventually([&] {
    for (const fs::directory_entry& entry : fs::directory_iterator(fixture.folder / "state")) {
      if (entry.is_socket()) socket = entry.path();
    }
    return !socket.empty();
  }));
  const std::string body = fixture.folder.write("body", "");
  fs::resize_file(body, kFourGiB);

  for (const Lines& place : {Lines{fmt::format("http://127.0.0.1:{}/healthz", port)},
                             Lines{"--unix-socket", socket, "http://localhost/status"}}) {
    const auto status_of = [&](Lines words) {
      words.insert(words.begin(), {"curl", "-so", "/dev/null", "-w", "%{http_code}", "--noproxy", "*"});
      words.insert(words.end(), place.begin(), place.end());
      return run(words).out;
    };
    EXPECT_EQ(status_of({"-H", "A: " + times(9000, "a")}), "400");
    // The client may find the connection closed before it has read the refusal.
    EXPECT_THAT(status_of({"-T", body}), testing::AnyOf("400", "000"));
    EXPECT_EQ(status_of({"-H", "A: " + times(8000, "a")}), "200");
  }
  EXPECT_THAT(fixture.call({"stop"}), succeeds());
  EXPECT_THAT(daemon.wait(), succeeds());
}

TEST(Limits, OfAFileAtTheCollector) {
  Fixture fixture(Engine::Sqlite);
  const Scratch& folder = fixture.folder;
  const trail::TableDef table = keyed_table("SHOP.T", {});
  fixture.commit(1, {insert(table, {1})});
  fs::resize_file(folder.write("in/rt000000000", contents_of(fixture.trail_file(0))), kFourGiB);
  fs::resize_file(fixture.trail_file(0), kFourGiB + 1);
  const int port = unused_port();
  const std::string receiving =
      folder.write("c.yaml", fmt::format("group: c\nlisten: {}\ntrails: {{trail: in/rt, client: shop}}\n{}",
                                         port, tls_for(folder, "127.0.0.1")));
  const std::string sending =
      folder.write("p.yaml", fmt::format("group: p\ntrail: dirdat/tr\ncollector: {}\nremote_trail: in/rt\n{}",
                                         port, tls_for(folder, "shop")));
  Capped collector({program_path("trailkeep"), "collect", receiving}, folder.path());
  ASSERT_TRUE(has_logged(collector, "listening"));
  EXPECT_THAT(run_capped({program_path("trailkeep"), "pump", sending}, folder.path()),
              exits(65, {"larger than the limit"}));
  EXPECT_THAT(run_trailkeep({"stop", receiving}), succeeds());
  EXPECT_THAT(collector.wait(), succeeds());
}

TEST(Limits, OfAPasswordFile) {
  const Scratch folder;
  const std::string file = folder.write(
      "g.yaml",
      "group: g\ntrail: tr\ntarget: sqlite:a.db\npassword_file: /dev/zero\nmaps: {source: a.b, history: h}");
  EXPECT_THAT(run_capped({program_path("trailkeep"), "run", file, "--once"}, folder.path()),
              fails(errors::kFileTooLarge, {"limit of 65536"}));
}

}  // namespace
}  // namespace trailkeep::test
