#include <filesystem>

#include "fixture.h"

namespace trailkeep::test {
namespace {

class Sqlite : public TargetTest {
 protected:
  Sqlite() : TargetTest(Engine::Sqlite) {}
};

TEST_F(Sqlite, ANewFileIsPrivateAndDurableWhateverItsName) {
  namespace fs = std::filesystem;
  const Scratch folder;
  const std::string path = folder / "my db=1?.db";
  reconnect({.url = "sqlite:" + path, .read_only = true});
  EXPECT_EQ(target_->describe({"", "t"}), nullptr);
  EXPECT_TRUE(fs::is_empty(folder.path()));
  reconnect({.url = "sqlite:" + path});
  target_->run("CREATE TABLE t (a)");
  EXPECT_TRUE(fs::exists(path + "-wal"));
  for (const auto& file : fs::directory_iterator(folder.path())) {
    EXPECT_EQ(file.status().permissions(), fs::perms::owner_read | fs::perms::owner_write) << file;
  }
  EXPECT_THAT(select("PRAGMA synchronous"), ElementsAre("synchronous=2"));
}

TEST_F(Sqlite, AMissingFolderOrAnotherKindOfFileNeedsAPerson) {
  const Scratch folder;
  for (const std::string& path :
       {folder / "no/t.db", folder.write("text", std::string(200, 'x')), folder.path()}) {
    EXPECT_THAT(failure_of([&] { reconnect({.url = "sqlite:" + path}); }),
                testing::FieldsAre(ExitCode::Config, std::nullopt, HasSubstr(path)));
  }
}

TEST_F(Sqlite, ReadsDeclaredTypesAsPeopleMeanThem) {
  const TableSchema& table = given(
      "CREATE TABLE t (a INTEGER PRIMARY KEY, b nvarchar( 10 ) COLLATE NOCASE, c DATE, d DateTime, e "
      "NUMERIC(12, 2), f, "
      "g DOUBLE PRECISION, h STRING, i TIMESTAMP WITH TIME ZONE, j POINT, k VARBINARY(4))");
  std::vector<Family> families;
  families.reserve(table.columns.size());
  for (const TargetColumn& column : table.columns) families.push_back(column.type.family);
  EXPECT_THAT(families, ElementsAre(Family::Integer, Family::Text, Family::Timestamp, Family::Timestamp,
                                    Family::Decimal, Family::Any, Family::Float, Family::Other,
                                    Family::TimestampTz, Family::Other, Family::Bytes));
  EXPECT_TRUE(table.columns[0].not_null && table.columns[0].has_default);
  EXPECT_TRUE(table.columns[1].loose_equality);
  EXPECT_TRUE(table.columns[4].type.stored_as_float);
  EXPECT_THAT(table.unique_keys, ElementsAre(ColumnList{0}));
}

TEST_F(Sqlite, AffinityChangesNoTextOrDigit) {
  const TableSchema& table = given("CREATE TABLE t (n NUMERIC, s STRING, a)");
  for (const Row& row : std::vector<Row>{{num("9999999999999998.99"), kNull, kNull},
                                         {num(std::string(38, '7')), kNull, kNull},
                                         {kNull, txt("007"), kNull},
                                         {kNull, txt("1.50"), kNull},
                                         {kNull, txt(" 1e3"), kNull}}) {
    EXPECT_EQ(attempt(Writes().insert(table, row)).cause, Cause::BadValue);
  }
  commit(Writes()
             .insert(table, {num("9007199254740993.00"), txt("7"), num("0.10")})
             .insert(table, {num("1e-130"), txt("7 up"), txt("007")}));
  EXPECT_THAT(select("SELECT * FROM t"),
              ElementsAre("n=9007199254740993|s=7|a=0.10", "n=" + to_text(num("1e-130")) + "|s=7 up|a=007"));
}

TEST_F(Sqlite, TimesKeepNineDigitsAndTheirOffsetOrTheirOwnForm) {
  const TableSchema& table = given("CREATE TABLE t (at DATETIME); INSERT INTO t VALUES ('2026-01-02T03:04')");
  commit(
      Writes().insert(table, find(table).at(0)).insert(table, {when("2026-03-08 02:30:00.123456789+05:45")}));
  EXPECT_THAT(db_.rows("SELECT * FROM t"),
              ElementsAre("2026-01-02T03:04", "2026-01-02T03:04", "2026-03-08 02:30:00.123456789+05:45"));
}

TEST_F(Sqlite, ATablesOwnConflictRuleHidesNoDuplicate) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY ON CONFLICT IGNORE)");
  EXPECT_EQ(attempt(Writes().insert(table, {num(1)}).insert(table, {num(1)})).cause, Cause::Duplicate);
}

TEST_F(Sqlite, TouchesOneRowWhereTheRowidIsHiddenOrMissing) {
  for (const char* ddl :
       {"(rowid int, b int, v int)", "(a int, b int, v int, PRIMARY KEY (a, b)) WITHOUT ROWID"}) {
    const TableSchema& table = given(fmt::format(
        "DROP TABLE IF EXISTS t; CREATE TABLE t {}; INSERT INTO t VALUES (1, 1, 0), (1, 2, 0)", ddl));
    commit(Writes().remove(table, {{2}, false}, {num(0)}));
    EXPECT_THAT(db_.rows("SELECT * FROM t"), ElementsAre("1|2|0"));
  }
}

TEST_F(Sqlite, AViewIsWrittenOnlyThroughItsTriggers) {
  const TableSchema& held_back = given(
      "CREATE TABLE base (id int); INSERT INTO base VALUES (1); CREATE VIEW t AS SELECT * FROM base;"
      "CREATE TRIGGER g INSTEAD OF DELETE ON t BEGIN DELETE FROM base WHERE id = OLD.id; END");
  EXPECT_THAT(held_back.refusal, HasSubstr("NOSUPPRESSTRIGGERS"));
  reconnect({.suppress_triggers = false});
  Writes writes;
  writes.remove(described("t"), kFirstColumn, {num(1)});
  commit(writes);
  EXPECT_EQ(attempt(writes).cause, Cause::MissingRow);
}

}  // namespace
}  // namespace trailkeep::test
