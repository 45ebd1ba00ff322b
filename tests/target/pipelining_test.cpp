// What PostgreSQL's target sends without waiting, and what it prepares.

#include "fixture.h"

namespace trailkeep::test {
namespace {

class Pipelining : public TargetTest {
 protected:
  Pipelining() : TargetTest(Engine::PostgreSql) {}
};

TEST_F(Pipelining, AnEarlierWritesFaultIsNotTakenForALaterOnes) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY)");
  Writes sound;
  sound.insert(table, {num(1)});
  Writes missing;
  missing.remove(table, kFirstColumn, {num(7)});
  for (int round = 0; round < 2; ++round) {
    bool blamed = false;
    target_->begin();
    const Failure failure = failure_of([&] {
      target_->write_together([&] {
        target_->write_in_order(missing.rows());
        blamed = failure_of([&] { target_->write(sound.rows()[0]); }).cause.has_value();
      });
    });
    EXPECT_FALSE(blamed);
    EXPECT_EQ(failure.cause, Cause::MissingRow);
    EXPECT_EQ(failure_of([&] { target_->commit(); }).code, ExitCode::Bug);
    target_->rollback();
  }
  EXPECT_THAT(db_.rows("SELECT * FROM t"), IsEmpty());
}

TEST_F(Pipelining, MoreShapesThanAreKeptAreWrittenAndDoNotPileUp) {
  constexpr int kColumns = 11;
  std::string columns;
  std::string sum = "0";
  for (int i = 0; i < kColumns; ++i) {
    columns += fmt::format(", c{} int DEFAULT 0", i);
    sum += fmt::format(" + c{}", i);
  }
  const TableSchema& table = given("CREATE TABLE t (id int" + columns + ")");
  Writes writes;
  for (int id = 0; id < 1 << kColumns; ++id) {
    Row row = {num(id)};
    for (int i = 0; i < kColumns; ++i) row.push_back((id >> i) % 2 == 1 ? num(1 << i) : kAbsent);
    writes.insert(table, row);
  }
  commit(writes);
  commit(writes, Path::OneByOne);
  EXPECT_THAT(db_.rows("SELECT count(*) FROM t WHERE id = " + sum), ElementsAre("4096"));
  EXPECT_THAT(select("SELECT count(*) AS n FROM pg_prepared_statements WHERE statement LIKE 'INSERT%'"),
              ElementsAre("n=1024"));
}

TEST_F(Pipelining, ReadingTheCatalogLeavesTheUsersSettings) {
  db_.exec("CREATE SCHEMA mine; CREATE TABLE t (id int)");
  target_->set_up_session(Texts{"SET search_path = mine"});
  const auto settings = [&] {
    described("t");
    return select(
        "SELECT current_setting('search_path') AS path, current_setting('plan_cache_mode') AS plans");
  };
  EXPECT_THAT(settings(), ElementsAre("path=mine|plans=auto"));
  target_->begin();
  EXPECT_THAT(settings(), ElementsAre("path=mine|plans=auto"));
}

TEST_F(Pipelining, AUsersQueryFollowsAColumnThatIsWidened) {
  db_.exec("CREATE TABLE t (since date); INSERT INTO t VALUES ('2024-01-02')");
  reconnect({.runs_user_sql = true});
  const auto expect_rows = [&](size_t count) {
    target_->begin();
    for (int use = 0; use < 10; ++use)
      EXPECT_EQ(select("SELECT * FROM t WHERE since < ?", {when("2024-01-02 10:11:12")}).size(), count)
          << use;
    EXPECT_THAT(
        select("SELECT count(*) AS n FROM pg_prepared_statements WHERE statement LIKE 'SELECT * FROM t%'"),
        ElementsAre("n=1"));
    target_->commit();
  };
  expect_rows(0);
  db_.exec("ALTER TABLE t ALTER since TYPE timestamp, ADD word text");
  expect_rows(1);
}

}  // namespace
}  // namespace trailkeep::test
