#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

using trail::TableDef;

// History in a table that the user made.
class OwnHistory : public OnEachEngine {
 protected:
  void map_all(const std::string& settings, const std::string& of_map = "") {
    fixture.yaml(settings + "maps:\n  - source: SHOP.T\n    target: log\n    insertallrecords: true\n" +
                 of_map);
  }
  void create_log(const std::string& columns) {
    const char* counter = GetParam() == Engine::PostgreSql ? "serial"
                          : GetParam() == Engine::MySql    ? "int auto_increment primary key"
                                                           : "integer primary key";
    fixture.db.exec(std::string("create table log (n ") + counter + ", " + columns + ")");
  }

  const TableDef t = keyed_table("SHOP.T", {"A", "B"});
  const std::string labels = R"yaml(    colmap:
      op: "@GETENV('GGHEADER', 'OPTYPE')"
      side: "@GETENV('GGHEADER', 'BEFOREAFTERINDICATOR')"
)yaml";
};
RUN_ON_EACH_ENGINE(OwnHistory);

TEST_P(OwnHistory, TheBeforeToggleHasThreeStates) {
  create_log("id int, a varchar(9), b varchar(9), op varchar(20), side varchar(9)");
  const std::string before = "1|old|kept|SQL COMPUPDATE|BEFORE";
  const std::string after = "1|new|kept|SQL COMPUPDATE|AFTER";
  const std::vector<std::pair<std::string, Lines>> cases = {
      {"", {before, after, after, after}},
      {"    get: [updatebefores]\n", {before, after, before, after, before, after}},
      {"    ignore: [updatebefores]\n", {after, after, after}},
      {"    get: [updatebefores]\n    ignore: [updateafters]\n", {before, before, before}},
      {"    ignore: [updates]\n", {}}};
  uint64_t csn = 0;
  for (const auto& [toggles, rows] : cases) {
    const Row old = {1, "old", "kept"};
    fixture.commit(++csn, {update(t, old, {1, "new", "kept"}, Layout::Update),
                           update(t, old, {1, "new", "kept"}), update(t, old, {1, "new", kAbsent})});
    map_all("", toggles + labels);
    fixture.db.exec("delete from log");
    ASSERT_THAT(fixture.run(), succeeds());
    EXPECT_EQ(fixture.rows("select id, a, b, op, side from log order by n"), rows) << toggles;
  }
}

TEST_P(OwnHistory, AnAbsentColumnTakesItsDefaultAndATruncateEmptiesNothing) {
  create_log("id int, a varchar(9), b varchar(9) default 'default', op varchar(20), side varchar(9)");
  map_all("", "    get: [truncates]\n" + labels);
  std::vector<Edit> edits;
  Lines expected;
  for (int i = 0; i < 40; ++i) {
    edits.insert(edits.end(), {insert(t, {i, "x", kNull}), update(t, {i, "y", kAbsent})});
    expected.insert(expected.end(),
                    {std::to_string(i) + "|NULL|INSERT", std::to_string(i) + "|default|SQL COMPUPDATE"});
  }
  edits.push_back(truncate(t));
  expected.emplace_back("NULL|default|TRUNCATE");
  fixture.commit(1, edits);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id, b, op from log order by n"), expected);
}

TEST_P(OwnHistory, CommitTimesAreShownInTheGroupsZoneAndStayInstants) {
  const std::string instant = GetParam() == Engine::PostgreSql ? "timestamptz"
                              : GetParam() == Engine::MySql    ? "timestamp(6) null"
                                                               : "timestamp";
  create_log("id int, shown varchar(30), moment " + instant);
  map_all("time_zone: America/New_York\n", R"yaml(    colmap:
      shown: "@GETENV('GGHEADER', 'COMMITTIMESTAMP')"
      moment: "@GETENV('GGHEADER', 'COMMITTIMESTAMP')"
)yaml");
  fixture.commit(1, {insert(t, {1, "", ""})}, at("2026-11-01 05:30:00.028"));
  fixture.commit(2, {insert(t, {2, "", ""})}, at("2026-11-01 06:30:00.028"));
  ASSERT_THAT(fixture.run({{"TZ=Asia/Shanghai"}}), succeeds({"column A, B of SHOP.T goes nowhere"}));
  EXPECT_EQ(fixture.rows("select shown, " + fixture.time_text("moment") + " from log order by n"),
            (Lines{"2026-11-01 01:30:00.028000|2026-11-01 05:30:00.028000",
                   "2026-11-01 01:30:00.028000|2026-11-01 06:30:00.028000"}));
}

TEST_P(OwnHistory, ABadValueStopsAfterTheWholeTransactionsBeforeIt) {
  create_log("id int, a varchar(3)");
  map_all("");
  for (int i = 1; i <= 50; ++i) fixture.commit(static_cast<uint64_t>(i), {insert(t, {i, "äöü", ""})});
  fixture.begin(51);
  fixture.add(insert(t, {51, "ok", ""}));
  fixture.add(insert(t, {52, "secret", ""}));
  const std::string rba = std::to_string(fixture.writer().position().rba);
  fixture.writer().commit();
  fixture.commit(52, {insert(t, {53, "ok", ""})});

  const Outcome outcome = fixture.run();
  EXPECT_THAT(outcome, fails(errors::kTooLong,
                             {"SHOP.T", "column a", fixture.trail_file(0) + ", RBA " + rba + ", CSN 51"}));
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("secret")));
  EXPECT_EQ(fixture.value("select count(*), max(id) from log"), "50|50");
  EXPECT_THAT(run_trailkeep({"dump", fixture.trail_file(0), "--pos", rba, "--limit", "1"}),
              succeeds({"secret"}));
}

TEST_P(OwnHistory, NumbersArriveExactlyOrStop) {
  const TableDef numbers{
      "SHOP.T",
      {trail::number_column("WIDE"), trail::number_column("CENTS"), trail::number_column("REAL_NUMBER")}};
  create_log("wide decimal(18,2), cents decimal(5,2), real_number double precision");
  map_all("");
  fixture.commit(1, {insert(numbers, {"12.25", "1.250", "0.1"})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.value("select wide, cents, real_number from log"), "12.25|1.25|0.1");

  fixture.commit(2, {insert(numbers, {"9999999999999998.99", kNull, kNull})});
  if (GetParam() == Engine::Sqlite) {
    EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"column wide", "lose digits"}));
  } else {
    ASSERT_THAT(fixture.run(), succeeds());
    EXPECT_EQ(fixture.value("select max(wide) from log"), "9999999999999998.99");
  }
  fixture.commit(3, {insert(numbers, {kNull, "1000", kNull})});
  EXPECT_THAT(fixture.call({"run"}, {"--once", "--atcsn", "3"}), fails(errors::kOverflow, {"column cents"}));
  fixture.commit(4, {insert(numbers, {kNull, kNull, std::string(38, '9')})});
  EXPECT_THAT(fixture.call({"run"}, {"--once", "--atcsn", "4"}),
              fails(errors::kBadValue, {"column real_number", "lose digits"}));
}

TEST_P(OwnHistory, ABadCharacterFaresTheSameThroughAFunction) {
  create_log("id int, a varchar(20)");
  uint64_t csn = 0;
  for (const std::string source : {"a", "\"@IF(id > 0, a, 'none')\""}) {
    fixture.commit(++csn, {insert(t, {1, raw("x\xFFy"), ""})});
    map_all("", "    colmap:\n      a: " + source + "\n");
    EXPECT_THAT(fixture.run(), fails(errors::kBadCharacter, {"column A"}));
    map_all("replacebadchar: escape\n", "    colmap:\n      a: " + source + "\n");
    EXPECT_THAT(fixture.run(), succeeds({"is altered", "replaced characters 1"}));
  }
  EXPECT_EQ(fixture.rows("select a from log"), Lines(2, "x\\xFFy"));
}

TEST_P(OwnHistory, EachPolicyForBadCharactersHasItsOutcome) {
  create_log("id int, a varchar(20)");
  uint64_t csn = 0;
  for (const std::string policy : {"space", "substitute ?", "'null'", "skip"}) {
    fixture.commit(++csn, {insert(t, {1, raw("x\xFFy"), ""})});
    map_all("replacebadchar: " + policy + "\n");
    ASSERT_THAT(fixture.run(), succeeds());
  }
  EXPECT_EQ(fixture.rows("select a from log order by n"), (Lines{"x y", "x?y", "NULL"}));
  EXPECT_EQ(fixture.rows("select csn from " + fixture.own_table("exceptions")), Lines{"4"});
}

TEST_P(OwnHistory, DdlIsLoggedWithoutItsStatement) {
  map_all("");
  fixture.begin(1);
  fixture.writer().add({.layout = Layout::Raw,
                        .io_type = 160,
                        .data = ",B3='SHOP',,B4='T',,B5='TABLE',,B6='ALTER',,C1='secret',"});
  fixture.writer().commit();
  fixture.close_trail();
  const Outcome outcome = fixture.run();
  EXPECT_THAT(outcome, succeeds({"ALTER TABLE SHOP.T", "ddl 1"}));
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("secret")));
}

TEST_P(OwnHistory, FiltersAndLookupsChooseAndEnrichRows) {
  create_log("id int, label varchar(20)");
  fixture.db.exec(
      "create table labels (code varchar(9), label varchar(20)); insert into labels values ('x', 'ex')");
  fixture.prm(R"(INSERTALLRECORDS
MAP SHOP.T, TARGET log, WHERE (b = 'keep'), FILTER (ON INSERT, id > 1),
  SQLEXEC (ID names, QUERY 'select label from labels where code = :code', PARAMS (code = a)),
  COLMAP (id = id, label = names.label);)");
  fixture.commit(1, {insert(t, {1, "x", "keep"}), insert(t, {2, "x", "keep"}), insert(t, {3, "x", "drop"}),
                     update(t, {1, "unknown", "keep"}), update(t, {2, "x", kAbsent})});
  ASSERT_THAT(fixture.run(), succeeds({"filtered 2, discarded 1"}));
  EXPECT_EQ(fixture.rows("select id, label from log order by n"), (Lines{"2|ex", "1|NULL"}));
}

TEST_P(OwnHistory, AStartUpStatementCannotUndoTheEncoding) {
  create_log("id int, a varchar(20)");
  map_all(GetParam() == Engine::Sqlite ? "sqlexec: pragma encoding = 'UTF-16'\n"
                                       : "sqlexec: set names 'latin1'\n");
  fixture.commit(1, {insert(t, {1, "é", ""})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select a from log"), Lines{"é"});
}

TEST(OwnHistoryOnPostgreSql, ATimeWithNoZoneIsReadInTheSourcesZone) {
  Fixture fixture(Engine::PostgreSql);
  const TableDef dated{.name = "SHOP.T",
                       .columns = {trail::date_column("PLAIN"), trail::date_column("ZONED")},
                       .time_zone = "+09:00"};
  fixture.db.exec("create table log (plain timestamp, zoned timestamptz)");
  fixture.prm("INSERTALLRECORDS\nMAP SHOP.T, TARGET log;");
  fixture.commit(1, {insert(dated, {"2026-01-01 12:00:00", "2026-01-01 12:00:00"})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.value("select * from log"), "2026-01-01 12:00:00|2026-01-01 03:00:00+00");
}

TEST(OwnHistoryOnPostgreSql, AValueThatTheServerCallsASyntaxErrorStaysOutOfTheLog) {
  Fixture fixture(Engine::PostgreSql);
  const TableDef t = keyed_table("SHOP.T", {"WORDS"});
  fixture.db.exec("create table log (id int, words tsvector)");
  fixture.prm("INSERTALLRECORDS\nREPERROR (DEFAULT, DISCARD)\nMAP SHOP.T, TARGET log;");
  fixture.commit(1, std::vector(10, insert(t, {1, "'secret"})));
  const Outcome outcome = fixture.run();
  EXPECT_THAT(outcome, succeeds({"discarded 10"}));
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("secret")));
}

TEST(OwnHistoryOnPostgreSql, ColumnsOfAnyTypeWork) {
  Fixture fixture(Engine::PostgreSql);
  fixture.db.exec(
      "create type mood as enum ('sad', 'glad');"
      "create table log (id int, doc jsonb, list int[], mood mood, flag boolean, code uuid, span interval)");
  fixture.yaml("maps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n");
  const TableDef odd = keyed_table("SHOP.T", {"DOC", "LIST", "MOOD", "FLAG", "CODE", "SPAN"});
  fixture.commit(1, std::vector(100, insert(odd, {1, R"({"a": 1})", "{1,2}", "glad", "Y",
                                                  "A0EEBC999C0B4EF8BB6D6BB9BD380A11", "1 day"})));
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from log"),
            Lines(100, R"(1|{"a": 1}|{1,2}|glad|t|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|1 day)"));
}

}  // namespace
}  // namespace trailkeep::test
