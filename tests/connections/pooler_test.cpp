#include <thread>

#include "connections/group_fixture.h"
#include "fixture/pgbouncer.h"

namespace trailkeep::test {
namespace {

TEST(PostgreSqlPooler, ThatSharesSessionsIsRefusedByEveryCommandAndKeepsNoTrace) {
  GroupFixture fixture(Engine::PostgreSql);
  ASSERT_THAT(fixture.run(), succeeds());
  for (const char* mode : {"transaction", "statement"}) {
    const PgBouncer pooler(fixture.db, fmt::format("pool_mode = {}\ndefault_pool_size = 1", mode));
    for (const auto& [words, options] : std::vector<std::pair<Lines, Lines>>{{{"check"}, {}},
                                                                             {{"run"}, {"--once"}},
                                                                             {{"verify"}, {}},
                                                                             {{"ddl"}, {}},
                                                                             {{"exceptions", "list"}, {}}}) {
      EXPECT_THAT(fixture.call_at(pooler.url(), words, options), exits(78, {"pool_mode = session"}))
          << words[0];
    }
    fixture.call_at(pooler.url(), {"info"});
    EXPECT_THAT(pooler.leftovers(), IsEmpty()) << mode;
  }
}

TEST(PostgreSqlPooler, ThatSharesSessionsIsKnownHoweverItHandsThemOut) {
  GroupFixture fixture(Engine::PostgreSql);
  for (const int round_robin : {0, 1}) {
    for (const int size : {2, 3}) {
      const PgBouncer pooler(
          fixture.db, fmt::format("pool_mode = transaction\nserver_round_robin = {}\ndefault_pool_size = {}",
                                  round_robin, size));
      std::vector<std::jthread> clients;
      clients.reserve(size);
      for (int i = 0; i < size; ++i) clients.emplace_back([&] { pooler.rows("select pg_sleep(0.2)"); });
      clients.clear();
      EXPECT_THAT(fixture.call_at(pooler.url(), {"check"}), exits(78, {"pool_mode = session"}));
      const std::jthread busy([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) pooler.rows("select 1");
      });
      EXPECT_THAT(fixture.call_at(pooler.url(), {"check"}), exits(78, {"pool_mode = session"}));
    }
  }
}

TEST(PostgreSqlPooler, InSessionModeWorksWithNoSessionToSpareAndWithNoReset) {
  GroupFixture fixture(Engine::PostgreSql);
  for (const int size : {2, 5}) {
    const PgBouncer pooler(
        fixture.db, fmt::format("pool_mode = session\nserver_reset_query =\ndefault_pool_size = {}", size));
    fixture.commit(size, {insert(fixture.table, {size, "a"})});
    EXPECT_THAT(fixture.call_at(pooler.url(), {"check"}), succeeds());
    EXPECT_THAT(pooler.leftovers(), IsEmpty());
    EXPECT_THAT(fixture.run_at(pooler.url()), succeeds());
    EXPECT_THAT(pooler.leftovers(), IsEmpty());
  }
  EXPECT_EQ(fixture.value("select count(*) from h"), "3");
}

}  // namespace
}  // namespace trailkeep::test
