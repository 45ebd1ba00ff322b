#include <algorithm>
#include <filesystem>
#include <span>
#include <thread>

#include "endurance/loopback.h"
#include "endurance/rig.h"
#include "model/scale.h"

namespace trailkeep::test {
namespace {

using namespace std::chrono_literals;

constexpr size_t kTransactionsPerSecond = 40;
// Allocators and caches take this long to reach their working size.
constexpr size_t kSecondsToSettle = 600;
constexpr size_t kMostGrowthWhileSettlingKb = 8192;
constexpr size_t kMostGrowthKb = 1024;
// SQLite keeps a closed connection's descriptor for the next, while another has the file locked.
constexpr size_t kSpareDescriptors = 2;

struct Footprint {
  size_t memory_kb = 0;  // private and resident
  size_t descriptors = 0;
  size_t threads = 0;
};

size_t entries_in(const std::string& folder) { return real_files().list(folder).value().size(); }

Footprint footprint_of(const Process& process) {
  const std::string folder = fmt::format("/proc/{}", process.id());
  const std::string status = contents_of(folder + "/status");
  constexpr std::string_view kLabel = "RssAnon:";
  return {std::stoul(status.substr(status.find(kLabel) + kLabel.size())), entries_in(folder + "/fd"),
          entries_in(folder + "/task")};
}

// A purge or a reconnection holds more for a moment, so medians are compared.
Footprint median_of(std::span<const Footprint> samples) {
  std::vector<Footprint> sorted(samples.begin(), samples.end());
  Footprint median;
  for (const auto field : {&Footprint::memory_kb, &Footprint::descriptors, &Footprint::threads}) {
    std::ranges::sort(sorted, {}, field);
    median.*field = sorted[sorted.size() / 2].*field;
  }
  return median;
}

class Soak : public OnEachEngine {
 protected:
  void ask_for_status(size_t second) const {
    constexpr std::array kPaths = {"/", "/metrics", "/status.json", "/healthz"};
    const std::string url = fmt::format("http://127.0.0.1:{}{}", port, kPaths[second % kPaths.size()]);
    EXPECT_THAT(run({"curl", "--silent", "--fail", "--noproxy", "*", url}), succeeds());
    if (second % 5 == 0) {
      EXPECT_THAT(fixture.call({"stats"}), succeeds());
    }
  }

  void force_reconnection() const {
    const Database& db = fixture.db;
    if (GetParam() == Engine::PostgreSql) {
      db.exec(
          "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'trailkeep g'");
    } else if (GetParam() == Engine::MySql) {
      db.exec("kill user writer");
    } else {
      db.exec("pragma busy_timeout = 60000; update trailkeep_checkpoint set revision = revision + 1");
    }
  }

  const uint16_t port = port_of(listen_on_loopback());
  Rig rig{fixture, fmt::format("monitor: {}\npurge: {{keep: 1 second}}\n", port), 1'000};
};
RUN_ON_EACH_ENGINE(Soak);

TEST_P(Soak, MemoryAndDescriptorsStayFlat) {
  const size_t seconds = scale("TRAILKEEP_SOAK_SECONDS", 5);
  if (GetParam() == Engine::MySql) fixture.db.exec("create user writer; grant all on *.* to writer");
  rig.start_daemon(GetParam() == Engine::MySql ? fixture.db.url_for("writer") : "");
  rig.write(400);
  rig.catch_up();

  std::vector<Footprint> samples;
  const auto start = std::chrono::steady_clock::now();
  for (size_t second = 0; second < seconds; ++second) {
    if (second % 10 == 2) force_reconnection();
    ask_for_status(second);
    for (size_t quarter = 1; quarter <= 4; ++quarter) {
      rig.write(kTransactionsPerSecond / 4);
      std::this_thread::sleep_until(start + 1s * second + 250ms * quarter);
      ASSERT_TRUE(rig.daemon().running()) << rig.daemon().err_so_far();
      samples.push_back(footprint_of(rig.daemon()));
    }
  }
  rig.finish();

  const size_t files = fixture.writer().position().seqno + 1;
  const size_t files_left = entries_in(fixture.folder / "dirdat");
  const size_t reconnections = rig.times_logged("is connected to") - 1;
  fmt::print("{} seconds, {} transactions, {} files of which {} were purged, {} reconnections\n", seconds,
             rig.written(), files, files - files_left, reconnections);
  EXPECT_LT(files_left, files);
  EXPECT_GT(reconnections, seconds / 20);

  std::array<Footprint, 6> sixths;
  for (size_t i = 0; i < sixths.size(); ++i) {
    sixths[i] = median_of(std::span(samples).subspan(i * samples.size() / 6, samples.size() / 6));
    fmt::print("sixth {}: {} kB, {} descriptors, {} threads\n", i + 1, sixths[i].memory_kb,
               sixths[i].descriptors, sixths[i].threads);
  }
  EXPECT_LE(sixths.back().descriptors, sixths[1].descriptors + kSpareDescriptors);
  EXPECT_LE(sixths.back().threads, sixths[1].threads);
  EXPECT_LE(sixths.back().memory_kb,
            sixths[1].memory_kb + (seconds < kSecondsToSettle ? kMostGrowthWhileSettlingKb : kMostGrowthKb));
}

}  // namespace
}  // namespace trailkeep::test
