#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

const trail::TableDef kCounted = keyed_table("SHOP.T", {"A"});

void map_to_keyless_log(Fixture& fixture, const std::string& settings = "",
                        const std::string& more_maps = "") {
  fixture.db.exec("create table log (id int, a varchar(5))");
  fixture.yaml(
      settings +
      "maps:\n  - {source: SHOP.T, target: log, insertallrecords: true, reperror: {default: discard}}\n" +
      more_maps);
}

bool log_reaches(const Fixture& fixture, int rows) {
  return eventually([&] { return fixture.value_so_far("select count(*) from log") == std::to_string(rows); });
}

bool says(const Process& process, const std::string& piece) {
  return eventually([&] { return process.err_so_far().find(piece) != std::string::npos; });
}

class RunningDaemon : public OnEachEngine {};
RUN_ON_EACH_ENGINE(RunningDaemon);

TEST_P(RunningDaemon, FollowsAGrowingTrailAndStopsOnASignal) {
  map_to_keyless_log(fixture);
  Process daemon(fixture.command({"run"}));
  ASSERT_TRUE(says(daemon, "waiting for the trail's first file"));
  fixture.commit(1, {insert(kCounted, {1, ""})});
  ASSERT_TRUE(log_reaches(fixture, 1));

  fixture.begin(2);
  fixture.add(insert(kCounted, {2, ""}));
  fixture.writer().roll_over();
  fixture.add(insert(kCounted, {3, ""}));
  fixture.writer().commit();
  fixture.begin(3);
  fixture.add(insert(kCounted, {4, ""}));
  fixture.add(insert(kCounted, {5, ""}));
  fixture.writer().flush();
  ASSERT_TRUE(log_reaches(fixture, 3));

  daemon.signal(SIGTERM);
  EXPECT_THAT(daemon.wait(), succeeds({"read 3 changes in 2 transactions"}));
  EXPECT_THAT(contents_of(fixture.folder / "state/g.checkpoint"), testing::HasSubstr(R"("csn":"2")"));
}

TEST_P(RunningDaemon, ASecondProcessWaitsItsTurn) {
  map_to_keyless_log(fixture);
  fixture.commit(1, {insert(kCounted, {1, ""})});
  Process first(fixture.command({"run"}));
  ASSERT_TRUE(log_reaches(fixture, 1));
  Process second(fixture.command({"run"}, {"--once"}));
  ASSERT_TRUE(says(second, "another process is writing"));
  first.signal(SIGKILL);
  fixture.commit(2, {insert(kCounted, {2, ""})});
  EXPECT_THAT(second.wait(), succeeds());
  EXPECT_TRUE(log_reaches(fixture, 2));
}

TEST_P(RunningDaemon, ANewInstantiationCsnTakesEffectWhileItRuns) {
  map_to_keyless_log(fixture);
  fixture.commit(1, {insert(kCounted, {1, ""})});
  Process daemon(fixture.command({"run"}));
  ASSERT_TRUE(log_reaches(fixture, 1));
  ASSERT_THAT(fixture.call({"instantiation", "set"}, {"SHOP.T", "2"}), succeeds());
  for (const int id : {2, 3}) fixture.commit(static_cast<uint64_t>(id), {insert(kCounted, {id, ""})});
  ASSERT_TRUE(eventually([&] { return fixture.value_so_far("select max(id) from log") == "3"; }));
  EXPECT_EQ(fixture.rows("select id from log order by id"), (Lines{"1", "3"}));
}

TEST(DaemonOnPostgreSql, ASignalEndsAStatementThatIsBlocked) {
  Fixture fixture(Engine::PostgreSql);
  fixture.db.exec("create table log (id int, a text)");
  fixture.prm(
      "INSERTALLRECORDS\nMAP SHOP.T, TARGET log, SQLEXEC (ID slow, QUERY 'select pg_sleep(600)', NOPARAMS);");
  fixture.commit(1, {insert(kCounted, {1, ""})});
  Process daemon(fixture.command({"run"}));
  ASSERT_TRUE(eventually([&] {
    return fixture.value_so_far("select count(*) from pg_stat_activity where wait_event = 'PgSleep'") == "1";
  }));
  daemon.signal(SIGTERM);
  EXPECT_THAT(daemon.wait(std::chrono::seconds(30)), succeeds());
  EXPECT_EQ(fixture.value("select count(*) from log"), "0");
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
  const auto fixture =
      server ? std::make_unique<Fixture>(*server) : std::make_unique<Fixture>(Engine::Sqlite);
  map_to_keyless_log(*fixture, "grouptransops: 150\n", "  - {source: SHOP.T, history: h}\n");
  fixture->writer({.file_bytes = 100'000});

  std::mt19937 random(7);
  int rows = 0;
  int rounds_cut_short = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < kTransactionsPerRound; ++i) {
      fixture->begin(static_cast<uint64_t>(round * kTransactionsPerRound + i) / 2, {},
                     i % 2 == 0 ? "even" : "odd");
      for (auto left = random() % 6 + 1; left > 0; --left, ++rows)
        fixture->add(insert(kCounted, {rows, rows % 500 == 0 ? "too long" : ""}));
      fixture->writer().commit();
    }
    fixture->writer().flush();

    const std::string count = "select count(*) from h";
    const std::string before = fixture->value_so_far(count);
    Process daemon(fixture->command({"run"}));
    // Three kills in four wait for the first commit, so that they fall among commits however slow the
    // machine.
    if (round % 4 != 0)
      eventually([&] { return fixture->value_so_far(count) != before || !daemon.running(); });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 15'000));
    // Moved away, since removing it file by file would race with the daemon.
    if (round % 5 == 2)
      std::filesystem::rename(fixture->folder / "state", fixture->folder / std::to_string(round));
    if (server && round % 10 == 5) {
      server->crash();
      server->restart();
      ASSERT_TRUE(eventually([&] { return fixture->value_so_far(count) == std::to_string(rows); }))
          << daemon.err_so_far();
    }
    daemon.signal(SIGKILL);
    ASSERT_THAT(daemon.wait(), exits(128 + SIGKILL));
    rounds_cut_short += fixture->value_so_far(count) != std::to_string(rows) ? 1 : 0;
  }
  EXPECT_GT(rounds_cut_short, kRounds / 8);

  ASSERT_THAT(fixture->run(), succeeds());
  const auto twice = [](int count) { return std::to_string(count) + "|" + std::to_string(count); };
  const int discarded = (rows + 499) / 500;
  EXPECT_EQ(fixture->value("select count(*), count(distinct id) from log"), twice(rows - discarded));
  EXPECT_EQ(
      fixture->value("select count(*), count(distinct images) from " + fixture->own_table("exceptions")),
      twice(discarded));
  EXPECT_EQ(fixture->value("select count(*), count(distinct id) from h where _seq = id + 1"), twice(rows));
  EXPECT_EQ(fixture->value("select count(*) from h"), std::to_string(rows));
}

}  // namespace
}  // namespace trailkeep::test
