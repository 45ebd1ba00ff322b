#include <csignal>
#include <future>
#include <thread>

#include "connections/group_fixture.h"
#include "fixture/pgbouncer.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/target.h"

namespace trailkeep::test {
namespace {

constexpr std::chrono::seconds kLongerThanAnySilence(25);

void give_up_frozen_socket_as_writer(GroupFixture& fixture) {
  const PgBouncer pooler(fixture.db, "pool_mode = session");
  const Process group(fixture.command_at(pooler.socket_url(), {"run"}));
  ASSERT_TRUE(eventually([&] { return fixture.value_so_far("select count(*) from h_current") == "1"; }))
      << group.err_so_far();
  pooler.signal(SIGSTOP);
  fixture.commit(2, {insert(fixture.table, {2, "b"})});
  EXPECT_TRUE(has_logged(group, "has been silent"));
  pooler.signal(SIGCONT);
  EXPECT_TRUE(eventually([&] { return fixture.value_so_far("select count(*) from h") == "2"; }))
      << group.err_so_far();
}

void give_up_frozen_pooler_as_reader(const Database& db) {
  const PgBouncer pooler(db, "pool_mode = session");
  const auto reader = target::connect({.url = pooler.url(), .read_only = true});
  pooler.signal(SIGSTOP);
  auto answer = std::async(std::launch::async, [&] { reader->run("SELECT 1"); });
  EXPECT_EQ(answer.wait_for(std::chrono::seconds(90)), std::future_status::ready);
  pooler.signal(SIGCONT);
  EXPECT_THROW(answer.get(), Error);
}

void read_slowly(const Database& db) {
  int rows = 0;
  const auto reader = target::connect({.url = db.url(), .read_only = true});
  reader->run("SELECT repeat('x', 1000) FROM generate_series(1, 20000)", {}, [&](auto, auto) {
    if (++rows == 1) std::this_thread::sleep_for(kLongerThanAnySilence);
    return true;
  });
  EXPECT_EQ(rows, 20000);
}

void read_slow_answer(const Database& db) {
  const auto reader = target::connect({.url = db.url(), .read_only = true});
  EXPECT_NO_THROW(reader->run(fmt::format("SELECT pg_sleep({})", kLongerThanAnySilence.count())));
}

// The cases spend their time waiting, so they run side by side.
TEST(PostgreSqlSilence, IsGivenUpOnAUnixSocketAndByAReaderButSlownessIsNot) {
  GroupFixture fixture(Engine::PostgreSql);
  std::array cases = {std::async(std::launch::async, give_up_frozen_socket_as_writer, std::ref(fixture)),
                      std::async(std::launch::async, give_up_frozen_pooler_as_reader, std::cref(fixture.db)),
                      std::async(std::launch::async, read_slowly, std::cref(fixture.db)),
                      std::async(std::launch::async, read_slow_answer, std::cref(fixture.db))};
  for (auto& each : cases) each.get();
}

}  // namespace
}  // namespace trailkeep::test
