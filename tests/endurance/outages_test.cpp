// One process rides out each outage of its target, with no help.

#include <filesystem>

#include "endurance/rig.h"
#include "endurance/small_disk.h"
#include "model/scale.h"

namespace trailkeep::test {
namespace {

constexpr const char* kRetrying = "trying again";

class ServerOutages : public testing::TestWithParam<Engine> {
 protected:
  static bool is_postgres() { return GetParam() == Engine::PostgreSql; }

  Server server{GetParam()};
  Fixture fixture{server};
  Rig rig{fixture, "", 3};
};
INSTANTIATE_TEST_SUITE_P(On, ServerOutages, testing::Values(Engine::PostgreSql, Engine::MySql),
                         testing::PrintToStringParamName());

// One counts if the daemon has work left when it connects again, though none has been added.
TEST_P(ServerOutages, RestartsAndCrashesLoseAndDoubleNothing) {
  const size_t wanted = scale("TRAILKEEP_OUTAGES", 2);
  rig.start_daemon();
  size_t in_work = 0;
  for (size_t outages = 0, backlog = 400; in_work < wanted; ++outages) {
    ASSERT_LT(outages, 2 * wanted + 4) << "the outages miss the work";
    const size_t before = rig.written();
    rig.write(backlog);
    ASSERT_TRUE(eventually([&] { return rig.applied() > before; }));
    const std::string at_end =
        fmt::format("{} at RBA {}\n", fixture.trail_file(fixture.writer().position().seqno),
                    fixture.writer().position().rba);
    if (in_work % 2 == 0) server.crash();
    const size_t connections = rig.times_logged("is connected to");
    server.restart();
    ASSERT_TRUE(eventually([&] { return rig.times_logged("is connected to") > connections; }))
        << rig.daemon().err_so_far();
    rig.catch_up();
    if (rig.times_logged(at_end) == 0) {
      ++in_work;
    } else {
      backlog *= 2;
    }
  }
  rig.finish();
  fmt::print("{} crashes and {} restarts in the middle of work; {} transactions\n", (in_work + 1) / 2,
             in_work / 2, rig.written());
}

TEST_P(ServerOutages, AReadOnlyServerIsWaitedFor) {
  // MariaDB lets its administrator write all the same.
  if (!is_postgres())
    fixture.db.exec(fmt::format("create user writer; grant all on {}.* to writer", fixture.db.name()));
  const auto make_read_only = [&](bool is_on) {
    fixture.db.exec(fmt::format(
        "{} = {}", is_postgres() ? "alter system set default_transaction_read_only" : "set global read_only",
        is_on));
    if (is_postgres()) fixture.db.exec("select pg_reload_conf()");
  };
  const auto ride_out_read_only = [&] {
    const size_t complaints = rig.times_logged(kRetrying);
    ASSERT_TRUE(
        rig.write_until([&] { return rig.times_logged(kRetrying) > complaints || !rig.daemon().running(); }));
    const size_t applied = rig.applied();
    rig.write(20);
    EXPECT_THAT(rig.daemon().err_so_far(), testing::HasSubstr("read-only"));
    EXPECT_EQ(rig.applied(), applied);
    make_read_only(false);
    rig.catch_up();
  };

  // Before the group has made its tables, and then under load.
  make_read_only(true);
  rig.start_daemon(is_postgres() ? "" : fixture.db.url_for("writer"));
  ride_out_read_only();
  rig.write(200);
  make_read_only(true);
  ride_out_read_only();
  rig.finish();
}

class FullDisk : public testing::TestWithParam<Engine> {};
RUN_ON_EACH_ENGINE(FullDisk);

TEST_P(FullDisk, UnderTheTargetIsWaitedOut) {
  if (!SmallDisk::is_possible()) GTEST_SKIP() << "needs the right to mount a file system";
  std::optional<Server> server;
  Fixture fixture =
      GetParam() == Engine::Sqlite ? Fixture(Engine::Sqlite) : Fixture(server.emplace(GetParam()));
  Rig rig(fixture, "", 500);
  const std::string folder =
      !server ? folder_of(fixture.db.name())
              : fixture.value(GetParam() == Engine::MySql ? "select @@datadir" : "show data_directory");
  if (server) server->stop();
  const SmallDisk disk(folder);
  // Before its folder goes.
  const std::shared_ptr<void> ends_server(nullptr, [&](void*) {
    if (server) server->crash();
  });
  if (server) server->restart();

  rig.start_daemon();
  rig.write(50);
  rig.catch_up();
  disk.fill();
  ASSERT_TRUE(
      rig.write_until([&] { return rig.times_logged(kRetrying) > 0 || !rig.daemon().running(); }, 10'000));
  EXPECT_THAT(rig.daemon().err_so_far(), testing::ContainsRegex("is full|No space left"));
  disk.make_room();
  rig.write(50);
  rig.finish();
}

}  // namespace
}  // namespace trailkeep::test
