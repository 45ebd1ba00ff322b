// Writes and transactions.

#include <map>
#include <random>

#include "fixture.h"

namespace trailkeep::test {
namespace {

Writes numbered_rows(const TableSchema& table, int count, const Value& second) {
  Writes writes;
  for (int i = 0; i < count; ++i) writes.insert(table, {num(i), second});
  return writes;
}

TEST_P(EveryTarget, AbsentColumnsTakeTheirDefaultsAndInsertsKeepTheirOrder) {
  const TableSchema& table = given("CREATE TABLE t (n int, preset int DEFAULT 7, plain int)");
  Writes writes;
  Texts expected;
  for (int i = 0; i < 4 * kBulk; ++i) {
    const bool absent = i < 2 * kBulk ? i < kBulk : i % 3 == 0;
    writes.insert(table, {num(i), absent ? kAbsent : kNull, i % 2 == 0 ? kAbsent : num(1)});
    expected.push_back(fmt::format("{}|{}|{}", i, absent ? "7" : "NULL", i % 2 == 0 ? "NULL" : "1"));
  }
  for (const Path path : kPaths) {
    commit(writes, path);
    EXPECT_EQ(db_.rows("SELECT * FROM t"), expected);
    commit(Writes().truncate(table), Path::OneByOne);
  }
}

TEST_P(EveryTarget, ARowMayHaveNothingButDefaults) {
  const TableSchema& table = given("CREATE TABLE t (a int DEFAULT 1, b int DEFAULT 2)");
  Writes writes;
  for (int i = 0; i < kBulk; ++i) writes.insert(table, {kAbsent, kAbsent});
  for (const Path path : kPaths) commit(writes, path);
  EXPECT_EQ(db_.rows("SELECT * FROM t"), Texts(3 * kBulk, "1|2"));
}

TEST_P(EveryTarget, SparseUpdatesOfMoreShapesThanAreCachedSetOnlyWhatTheyCarry) {
  constexpr int kColumns = 11;
  constexpr int kRows = 1200;
  std::string ddl = "CREATE TABLE t (id int PRIMARY KEY";
  for (int i = 0; i < kColumns; ++i) ddl += fmt::format(", c{} int", i);
  const TableSchema& table = given(ddl + ")");
  for (const Path path : {Path::InOrder, Path::AsSet}) {
    Writes inserts;
    Writes updates;
    Texts expected;
    for (int id = 0; id < kRows; ++id) {
      Row row(kColumns + 1, num(0));
      row[0] = num(id);
      inserts.insert(table, row);
      expected.push_back(std::to_string(id));
      for (int i = 0; i < kColumns; ++i) {
        row[i + 1] = (id >> i & 1) == 0 ? kAbsent : i % 2 == 0 ? kNull : num(id);
        expected.back() += row[i + 1].is_absent() ? "|0"
                           : row[i + 1].is_null() ? "|NULL"
                                                  : "|" + std::to_string(id);
      }
      updates.update(table, kFirstColumn, {num(id)}, row);
    }
    commit(Writes().truncate(table));
    commit(inserts, path);
    commit(updates, path);
    EXPECT_EQ(db_.rows("SELECT * FROM t ORDER BY id"), expected);
  }
}

TEST_P(EveryTarget, ALongRandomMixOfWritesActsAsTheModelDoes) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY, v int)");
  std::mt19937 random(2);
  std::map<int, int> model;
  Writes writes;
  for (int step = 0; step < 10'000; ++step) {
    const auto id = static_cast<int>(random() % 300);
    const auto other = static_cast<int>(random() % 300);
    if (step == 5000) {
      writes.truncate(table);
      model.clear();
    } else if (model.erase(id) == 0) {
      writes.insert(table, {num(id), num(model[id] = step)});
    } else if (step % 3 == 0) {
      writes.remove(table, kFirstColumn, {num(id)});
    } else {
      const int new_id = model.contains(other) ? id : other;
      writes.update(table, kFirstColumn, {num(id)}, {num(new_id), num(model[new_id] = step)});
    }
  }
  commit(writes);
  Texts expected;
  for (const auto& [id, value] : model) expected.push_back(fmt::format("{}|{}", id, value));
  EXPECT_EQ(db_.rows("SELECT * FROM t ORDER BY id"), expected);
}

TEST_P(EveryTarget, AnUpdateThatChangesNothingStillFindsItsRow) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY, v int)");
  commit(numbered_rows(table, kBulk, num(1)));
  for (const Value& carried : {num(1), kAbsent}) {
    Writes updates;
    for (int i = 0; i < kBulk; ++i) updates.update(table, kFirstColumn, {num(i)}, {num(i), carried});
    for (const Path path : kPaths) EXPECT_EQ(attempt(updates, path).message, "");
  }
}

TEST_P(EveryTarget, WithoutAUniqueKeyAWriteTouchesOnlyTheFirstRow) {
  const TableSchema& table = given("CREATE TABLE t (a int, b int, n int); CREATE INDEX by_a ON t (a, b)");
  const RowKey key{{0, 1}, false};
  const RowKey nullable_unique{{0, 1}, true};
  Writes writes;
  for (int n = 0; n < kBulk + 3; ++n) writes.insert(table, {num(1), kNull, num(n)});
  for (int n = 0; n < kBulk; ++n) writes.remove(table, key, {num(1), kNull});
  commit(writes);
  commit(Writes()
             .remove(table, nullable_unique, {num(1), kNull})
             .update(table, key, {num(1), kNull}, {num(2), kAbsent, kAbsent}),
         Path::OneByOne);
  EXPECT_THAT(db_.rows("SELECT * FROM t ORDER BY n"), ElementsAre("2|NULL|51", "1|NULL|52"));
}

TEST_P(EveryTarget, AMissingRowIsNoticedOnEveryPath) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY, v int)");
  commit(numbered_rows(table, kBulk, kNull));
  for (const int count : {1, 8, kBulk}) {
    Writes updates;
    Writes deletes;
    for (int i = 0; i < count; ++i) {
      const Value id = num(i == count / 2 ? -1 : i);
      updates.update(table, kFirstColumn, {id}, {kAbsent, num(1)});
      deletes.remove(table, kFirstColumn, {id});
    }
    for (const Path path : kPaths) {
      EXPECT_EQ(attempt(updates, path).cause, Cause::MissingRow);
      EXPECT_EQ(attempt(deletes, path).cause, Cause::MissingRow);
    }
  }
  EXPECT_THAT(db_.rows("SELECT count(*), count(v) FROM t"), ElementsAre("50|0"));
}

TEST_P(EveryTarget, ARefusedRowGivesItsCauseAndTheCatalogsNamesButNoValue) {
  const TableSchema& table = given(
      "CREATE TABLE t (id int, v varchar(20) NOT NULL, CONSTRAINT one_v UNIQUE (v), CONSTRAINT small CHECK "
      "(id < 1000));"
      "INSERT INTO t VALUES (0, 'secret')");
  const std::vector<std::tuple<Row, Cause, std::string>> cases = {
      {{num(1), txt("secret")}, Cause::Duplicate, GetParam() == Engine::Sqlite ? "t.v" : "one_v"},
      {{num(777), kNull}, Cause::NotNull, GetParam() == Engine::Sqlite ? "t.v" : "column v"},
      {{num(1777), txt("secret2")}, Cause::Rejected, "small"}};
  for (const auto& [row, cause, name] : cases) {
    Writes writes;
    for (int i = 0; i < kBulk; ++i) writes.insert(table, i == 20 ? row : Row{num(i), txt(std::to_string(i))});
    for (const Path path : kPaths) {
      const Failure failure = attempt(writes, path);
      EXPECT_EQ(failure.cause, cause);
      EXPECT_THAT(failure.message,
                  testing::AllOf(HasSubstr(name), Not(HasSubstr("secret")), Not(HasSubstr("777"))));
    }
  }
  EXPECT_THAT(db_.rows("SELECT count(*) FROM t"), ElementsAre("1"));
}

TEST_P(EveryTarget, AFailedTransactionTakesNeitherAWriteNorACommit) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY, v int)");
  target_->begin();
  send(numbered_rows(table, 2, kNull), Path::InOrder);
  EXPECT_THROW(send(numbered_rows(table, 1, kNull), Path::OneByOne), RowError);
  EXPECT_THROW(send(Writes().insert(table, {num(9), kNull}), Path::OneByOne), Error);
  EXPECT_THROW(target_->commit(), Error);
  target_->rollback();
  EXPECT_THAT(db_.rows("SELECT * FROM t"), IsEmpty());
}

TEST_P(EveryTarget, SavepointsNestAndUndoATruncateOrAFailure) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY, v int)");
  target_->begin();
  send(numbered_rows(table, 1, kNull), Path::InOrder);
  target_->savepoint();
  send(Writes().insert(table, {num(100), kNull}), Path::InOrder);
  target_->savepoint();
  send(Writes().truncate(table), Path::OneByOne);
  target_->rollback_savepoint();
  target_->savepoint();
  EXPECT_THROW(send(numbered_rows(table, kBulk, kNull), Path::AsSet), RowError);
  target_->rollback_savepoint();
  target_->release_savepoint();
  target_->commit();
  EXPECT_THAT(db_.rows("SELECT id FROM t ORDER BY id"), ElementsAre("0", "100"));
}

TEST_P(EveryTarget, ATableAlteredSinceItWasDescribedIsNeverWritten) {
  // On PostgreSQL the first takes a bigint's bytes in binary COPY without complaint.
  const Texts by_engine[] = {
      {"ALTER TABLE t ALTER v TYPE float8", "ALTER TABLE t ALTER v TYPE smallint",
       "CREATE RULE r AS ON DELETE TO t DO NOTHING", "ALTER TABLE t ADD CHECK (v > 9)",
       "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
       "CREATE TRIGGER g BEFORE UPDATE ON t EXECUTE FUNCTION suppress_redundant_updates_trigger()"},
      {"DROP TABLE t; CREATE TABLE t (id int, v real)",
       "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END"},
      {"ALTER TABLE t MODIFY v float", "ALTER TABLE t ENGINE=MyISAM",
       "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 0"}};
  Texts changes = by_engine[static_cast<int>(GetParam())];
  changes.insert(changes.end(),
                 {"ALTER TABLE t DROP COLUMN v", "CREATE UNIQUE INDEX one_v ON t (v)", "DROP TABLE t"});
  for (const std::string& change : changes) {
    for (const Path path : kPaths) {
      const TableSchema& table = given("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v bigint)");
      commit(numbered_rows(table, 1, num(10)), path);
      db_.exec(change);
      EXPECT_EQ(attempt(numbered_rows(table, kBulk, num(5)), path).code, ExitCode::Temporary) << change;
      if (change.starts_with("DROP")) continue;
      EXPECT_THAT(db_.rows("SELECT count(*) FROM t"), ElementsAre("1")) << change;
    }
  }
}

TEST_P(EveryTarget, UpkeepAndOtherTablesDoNotCountAsAlteringATable) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY, v int)");
  commit(numbered_rows(table, kBulk, kNull));
  db_.exec(GetParam() == Engine::MySql    ? "OPTIMIZE TABLE t"
           : GetParam() == Engine::Sqlite ? "VACUUM"
                                          : "VACUUM FULL ANALYZE t");
  db_.exec("CREATE TABLE other (a int)");
  EXPECT_EQ(attempt(Writes().truncate(table)).message, "");
}

TEST_P(EveryTarget, CascadesAreHeldBackUnlessTheyAreWanted) {
  db_.exec(
      "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) "
      "ON DELETE CASCADE);"
      "INSERT INTO t VALUES (1), (2), (3); INSERT INTO child VALUES (1), (2), (3)");
  EXPECT_FALSE(described("t").has_side_effects);
  EXPECT_EQ(described("t").refusal, "");
  commit(Writes().remove(described("t"), kFirstColumn, {num(1)}));
  reconnect({.suppress_triggers = false});
  EXPECT_TRUE(described("t").has_side_effects);
  EXPECT_TRUE(described("child").has_side_effects);
  commit(Writes().remove(described("t"), kFirstColumn, {num(2)}));
  EXPECT_EQ(attempt(Writes().insert(described("child"), {num(9)})).cause, Cause::Rejected);
  reconnect({});
  commit(Writes().truncate(described("t")));
  EXPECT_THAT(db_.rows("SELECT * FROM t"), IsEmpty());
  EXPECT_THAT(db_.rows("SELECT * FROM child ORDER BY id"), ElementsAre("1", "3"));
}

TEST_P(EveryTarget, TriggersAreHeldBackOrRefusedUnlessTheyAreWanted) {
  const char* trigger[] = {
      "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (1); RETURN "
      "NULL; END';"
      "CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()",
      "CREATE TRIGGER g AFTER INSERT ON t BEGIN INSERT INTO log VALUES (1); END",
      "CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (1)"};
  const TableSchema& table = given(std::string("CREATE TABLE t (id int, v int); CREATE TABLE log (n int);") +
                                   trigger[static_cast<int>(GetParam())]);
  if (GetParam() == Engine::MySql) {
    EXPECT_THAT(table.refusal, HasSubstr("NOSUPPRESSTRIGGERS"));
  } else {
    EXPECT_FALSE(table.has_side_effects);
    commit(numbered_rows(table, kBulk, kNull));
  }
  reconnect({.suppress_triggers = false});
  EXPECT_TRUE(described("t").has_side_effects);
  EXPECT_EQ(described("t").refusal, "");
  commit(numbered_rows(described("t"), kBulk, kNull));
  EXPECT_THAT(db_.rows("SELECT count(*) FROM log"), ElementsAre("50"));
}

}  // namespace
}  // namespace trailkeep::test
