#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "site/site.h"

namespace trailkeep::test {
namespace {

const trail::TableDef kCounted = keyed_table("SHOP.T", {"A"});

void map_to_keyless_log(Site& site, const std::string& settings = "", const std::string& more_maps = "") {
  site.db.exec("create table log (id int, a varchar(5))");
  site.yaml(
      settings +
      "maps:\n  - {source: SHOP.T, target: log, insertallrecords: true, reperror: {default: discard}}\n" +
      more_maps);
}

bool log_reaches(const Site& site, int rows) {
  return eventually([&] { return site.value_so_far("select count(*) from log") == std::to_string(rows); });
}

bool says(const Process& process, const std::string& piece) {
  return eventually([&] { return process.err_so_far().find(piece) != std::string::npos; });
}

class RunningDaemon : public OnEachEngine {};
RUN_ON_EACH_ENGINE(RunningDaemon);

TEST_P(RunningDaemon, FollowsAGrowingTrailAndStopsOnASignal) {
  map_to_keyless_log(site);
  Process daemon(site.command({"run"}));
  ASSERT_TRUE(says(daemon, "waiting for the trail's first file"));
  site.commit(1, {insert(kCounted, {1, ""})});
  ASSERT_TRUE(log_reaches(site, 1));

  site.begin(2);
  site.add(insert(kCounted, {2, ""}));
  site.writer().roll_over();
  site.add(insert(kCounted, {3, ""}));
  site.writer().commit();
  site.begin(3);
  site.add(insert(kCounted, {4, ""}));
  site.add(insert(kCounted, {5, ""}));
  site.writer().flush();
  ASSERT_TRUE(log_reaches(site, 3));

  daemon.signal(SIGTERM);
  EXPECT_THAT(daemon.wait(), succeeds({"read 3 changes in 2 transactions"}));
  EXPECT_THAT(contents_of(site.folder / "state/g.checkpoint"), testing::HasSubstr(R"("csn":"2")"));
}

TEST_P(RunningDaemon, ASecondProcessWaitsItsTurn) {
  map_to_keyless_log(site);
  site.commit(1, {insert(kCounted, {1, ""})});
  Process first(site.command({"run"}));
  ASSERT_TRUE(log_reaches(site, 1));
  Process second(site.command({"run"}, {"--once"}));
  ASSERT_TRUE(says(second, "another process is writing"));
  first.signal(SIGKILL);
  site.commit(2, {insert(kCounted, {2, ""})});
  EXPECT_THAT(second.wait(), succeeds());
  EXPECT_TRUE(log_reaches(site, 2));
}

TEST_P(RunningDaemon, ANewInstantiationCsnTakesEffectWhileItRuns) {
  map_to_keyless_log(site);
  site.commit(1, {insert(kCounted, {1, ""})});
  Process daemon(site.command({"run"}));
  ASSERT_TRUE(log_reaches(site, 1));
  ASSERT_THAT(site.call({"instantiation", "set"}, {"SHOP.T", "2"}), succeeds());
  for (const int id : {2, 3}) site.commit(static_cast<uint64_t>(id), {insert(kCounted, {id, ""})});
  ASSERT_TRUE(eventually([&] { return site.value_so_far("select max(id) from log") == "3"; }));
  EXPECT_EQ(site.rows("select id from log order by id"), (Lines{"1", "3"}));
}

TEST(DaemonOnPostgreSql, ASignalEndsAStatementThatIsBlocked) {
  Site site(Engine::PostgreSql);
  site.db.exec("create table log (id int, a text)");
  site.prm(
      "INSERTALLRECORDS\nMAP SHOP.T, TARGET log, SQLEXEC (ID slow, QUERY 'select pg_sleep(600)', NOPARAMS);");
  site.commit(1, {insert(kCounted, {1, ""})});
  Process daemon(site.command({"run"}));
  ASSERT_TRUE(eventually([&] {
    return site.value_so_far("select count(*) from pg_stat_activity where wait_event = 'PgSleep'") == "1";
  }));
  daemon.signal(SIGTERM);
  EXPECT_THAT(daemon.wait(std::chrono::seconds(30)), succeeds());
  EXPECT_EQ(site.value("select count(*) from log"), "0");
}

class Crashes : public testing::TestWithParam<Engine> {};
RUN_ON_EACH_ENGINE(Crashes);

// The trail grows in small files, so that transactions span them, and two transactions share each CSN. Every
// 500th row is too long for the log, and must end up as exactly one exception.
TEST_P(Crashes, NoKillOrServerCrashLosesOrDoublesAChange) {
  constexpr int kRounds = 40;
  constexpr int kTransactionsPerRound = 400;
  std::optional<Server> server;
  if (GetParam() != Engine::Sqlite) server.emplace(GetParam());
  const auto site = server ? std::make_unique<Site>(*server) : std::make_unique<Site>(Engine::Sqlite);
  map_to_keyless_log(*site, "grouptransops: 150\n", "  - {source: SHOP.T, history: h}\n");
  site->writer({.file_bytes = 100'000});

  std::mt19937 random(7);
  int rows = 0;
  int rounds_cut_short = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < kTransactionsPerRound; ++i) {
      site->begin(static_cast<uint64_t>(round * kTransactionsPerRound + i) / 2, {},
                  i % 2 == 0 ? "even" : "odd");
      for (auto left = random() % 6 + 1; left > 0; --left, ++rows)
        site->add(insert(kCounted, {rows, rows % 500 == 0 ? "too long" : ""}));
      site->writer().commit();
    }
    site->writer().flush();

    const std::string count = "select count(*) from h";
    const std::string before = site->value_so_far(count);
    Process daemon(site->command({"run"}));
    // Three kills in four wait for the first commit, so that they fall among commits however slow the
    // machine.
    if (round % 4 != 0) eventually([&] { return site->value_so_far(count) != before || !daemon.running(); });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 15'000));
    // Moved away, since removing it file by file would race with the daemon.
    if (round % 5 == 2) std::filesystem::rename(site->folder / "state", site->folder / std::to_string(round));
    if (server && round % 10 == 5) {
      server->crash();
      server->restart();
      ASSERT_TRUE(eventually([&] { return site->value_so_far(count) == std::to_string(rows); }))
          << daemon.err_so_far();
    }
    daemon.signal(SIGKILL);
    ASSERT_THAT(daemon.wait(), exits(128 + SIGKILL));
    rounds_cut_short += site->value_so_far(count) != std::to_string(rows) ? 1 : 0;
  }
  EXPECT_GT(rounds_cut_short, kRounds / 8);

  ASSERT_THAT(site->run(), succeeds());
  const auto twice = [](int count) { return std::to_string(count) + "|" + std::to_string(count); };
  const int discarded = (rows + 499) / 500;
  EXPECT_EQ(site->value("select count(*), count(distinct id) from log"), twice(rows - discarded));
  EXPECT_EQ(site->value("select count(*), count(distinct images) from " + site->own_table("exceptions")),
            twice(discarded));
  EXPECT_EQ(site->value("select count(*), count(distinct id) from h where _seq = id + 1"), twice(rows));
  EXPECT_EQ(site->value("select count(*) from h"), std::to_string(rows));
}

}  // namespace
}  // namespace trailkeep::test
