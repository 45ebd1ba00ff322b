#include <csignal>
#include <filesystem>

#include "connections/group_fixture.h"

namespace trailkeep::test {
namespace {

namespace fs = std::filesystem;

// The backup has row 1. The running group has applied row 2, which is still in the write-ahead log.
class SqliteFileInUse : public testing::Test {
 protected:
  void SetUp() override {
    fixture.db.exec("create table t (id int, a text)");
    fixture.prm("MAP SHOP.T, TARGET t;");
    ASSERT_THAT(fixture.run(), succeeds());
    fixture.db.exec(fmt::format("vacuum into '{}'", backup));
    fixture.commit(2, {insert(fixture.table, {2, "b"})});
    group.emplace(fixture.command({"run"}));
    ASSERT_TRUE(eventually([&] { return fixture.value_so_far("select count(*) from t") == "2"; }));
  }

  Outcome next_commit() {
    fixture.commit(3, {insert(fixture.table, {3, "c"})});
    return group->wait(std::chrono::seconds(30));
  }

  void expect_restart_to_catch_up() {
    EXPECT_THAT(fixture.run(), succeeds());
    EXPECT_EQ(fixture.value("pragma integrity_check"), "ok");
    EXPECT_EQ(fixture.rows("select id from t order by id"), (Lines{"1", "2", "3"}));
  }

  GroupFixture fixture{Engine::Sqlite};
  const std::string file = fixture.db.name();
  const std::string backup = file + ".backup";
  std::optional<Process> group;
};

TEST_F(SqliteFileInUse, ThatIsReplacedStopsTheGroupAndItsLogStaysOutOfTheBackup) {
  fs::rename(backup, file);
  EXPECT_THAT(next_commit(), exits(78, {"was replaced"}));
  EXPECT_EQ(fixture.rows("select id from t"), Lines{"1"});
  expect_restart_to_catch_up();
}

TEST_F(SqliteFileInUse, ThatIsReplacedJustBeforeAStopKeepsItsLogOutOfTheBackup) {
  fs::rename(backup, file);
  group->signal(SIGTERM);
  group->wait();
  EXPECT_EQ(fixture.rows("select id from t"), Lines{"1"});
}

TEST_F(SqliteFileInUse, ThatIsDeletedStopsTheGroup) {
  for (const char* suffix : {"", "-wal", "-shm"}) fs::remove(file + suffix);
  EXPECT_THAT(next_commit(), exits(78, {"deleted"}));
  EXPECT_FALSE(fs::exists(file));
}

TEST_F(SqliteFileInUse, ThatIsMovedStopsEvenAnIdleGroupAndKeepsAllItsRows) {
  fs::rename(file, backup);
  EXPECT_THAT(group->wait(std::chrono::seconds(30)), exits(78, {"moved"}));
  EXPECT_THAT(run({"sqlite3", backup, "select count(*) from t"}), succeeds({"2"}));
}

TEST_F(SqliteFileInUse, ThatIsWrittenOverStopsTheGroupWithAWayForward) {
  fs::copy_file(backup, file, fs::copy_options::overwrite_existing);
  EXPECT_THAT(next_commit(), exits(78, {"written over", "-wal"}));
  EXPECT_EQ(contents_of(file), contents_of(backup));
  for (const char* suffix : {"-wal", "-shm"}) fs::remove(file + suffix);
  expect_restart_to_catch_up();
}

TEST_F(SqliteFileInUse, WhoseLogIsRemovedStopsTheGroup) {
  for (const char* suffix : {"-wal", "-shm"}) fs::remove(file + suffix);
  EXPECT_THAT(next_commit(), exits(78, {"write-ahead log"}));
  expect_restart_to_catch_up();
}

TEST_F(SqliteFileInUse, MayBeWrittenCheckpointedAndVacuumedByOthers) {
  int id = 2;
  for (const char* sql :
       {"pragma wal_checkpoint", "create table other as select zeroblob(9000000)",
        "pragma wal_checkpoint(truncate)", "drop table other; vacuum; pragma wal_checkpoint(restart)"}) {
    fixture.db.exec(sql);
    ++id;
    fixture.commit(id, {insert(fixture.table, {id, "x"})});
    ASSERT_TRUE(eventually([&] {
      return fixture.value_so_far("select count(*) from t") == std::to_string(id);
    })) << group->err_so_far();
  }
}

}  // namespace
}  // namespace trailkeep::test
