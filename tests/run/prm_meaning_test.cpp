// Parameters that decide rows are honoured, or refused by name.
#include "replica_fixture.h"

namespace trailkeep::test {
namespace {

class PrmMeaning : public ReplicaFixture {};
RUN_ON_EACH_ENGINE(PrmMeaning);

TEST_P(PrmMeaning, DeferredForeignKeysAreCheckedAtTheEndOfEachTransaction) {
  const trail::TableDef parent = keyed_table("SHOP.PARENT", {});
  fixture.db.exec(
      "create table parent (id int primary key);"
      "create table t (id int primary key, a int, b varchar(9), constraint up foreign key (a) references "
      "parent (id))");
  fixture.prm("DBOPTIONS NOSUPPRESSTRIGGERS, DEFERREFCONST\nMAP SHOP.*, TARGET *;");
  fixture.commit(1, {insert(t, {1, 7, "x"}), insert(parent, {7})});
  fixture.commit(2, {insert(t, {2, 8, "x"})});
  fixture.commit(3, {insert(parent, {8})});
  if (GetParam() == Engine::MySql) {
    EXPECT_THAT(fixture.call({"check"}), finds(errors::kTableRefused, {"cannot defer its foreign keys"}));
    fixture.prm("DBOPTIONS DEFERREFCONST\nMAP SHOP.*, TARGET *;");
    EXPECT_THAT(fixture.run(), succeeds());
    return;
  }
  if (GetParam() == Engine::PostgreSql) {
    const std::string fix = "ALTER TABLE public.t ALTER CONSTRAINT \"up\" DEFERRABLE";
    EXPECT_THAT(fixture.call({"check"}),
                finds(errors::kTableRefused, {"t ALTER CONSTRAINT \"up\" DEFERRABLE"}));
    fixture.db.exec(fix);
  }
  EXPECT_THAT(fixture.run(), fails(errors::kRowRejected, {"CSN 2"}));
  EXPECT_EQ(table(), Lines{"1|7|x"});
}

TEST_P(PrmMeaning, AnExceptionsMapInsertsEveryFailedRecord) {
  fixture.db.exec("create table failed (id int, a varchar(20), op varchar(20))");
  create_and_map("REPERROR (DEFAULT, EXCEPTION)", "primary key",
                 ";\nMAP SHOP.T, TARGET failed, EXCEPTIONSONLY, COLMAP (USEDEFAULTS, op = @GETENV "
                 "('LASTERR', 'OPTYPE'))");
  fixture.commit(1, {update(t, {1, "a", kAbsent}), erase(t, {2, kAbsent, kAbsent})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from failed order by id"), (Lines{"1|a|SQL COMPUPDATE", "2|NULL|DELETE"}));
}

TEST_P(PrmMeaning, AnExceptionsMapCanStillTurnAnInsertIntoAnUpdate) {
  create_and_map("REPERROR (1, EXCEPTION)", "primary key",
                 ";\nUPDATEINSERTS\nMAP SHOP.T, TARGET t, EXCEPTIONSONLY");
  fixture.commit(1, {insert(t, {1, "a", "x"}), insert(t, {1, "b", "y"})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), Lines{"1|b|y"});
}

TEST(PosixZones, CountWestwardAndFollowTheirRules) {
  const trail::TableDef t = keyed_table("SHOP.T", {});
  const std::vector<std::pair<std::string, Lines>> zones = {
      {"CST-8", {"01-15 20:00", "07-15 20:00"}},
      {"GMT+5", {"01-15 07:00", "07-15 07:00"}},
      {"UTC0", {"01-15 12:00", "07-15 12:00"}},
      {"<+0530>-5:30", {"01-15 17:30", "07-15 17:30"}},
      {"EST5EDT", {"01-15 07:00", "07-15 08:00"}},
      {"CET-1CEST,M3.5.0,M10.5.0/3", {"01-15 13:00", "07-15 14:00"}},
      {"LHST-10:30LHDT-11,M10.1.0,M4.1.0", {"01-15 23:00", "07-15 22:30"}}};
  for (const auto& [zone, times] : zones) {
    Fixture fixture(Engine::Sqlite);
    fixture.db.exec("create table t (id int primary key, at text)");
    fixture.prm("SETENV (TZ = \"" + zone +
                "\")\nMAP SHOP.T, TARGET t, COLMAP (USEDEFAULTS, at = GGS_TRANS_TIMESTAMP);");
    fixture.commit(1, {insert(t, {1})}, at("2026-01-15 12:00"));
    ASSERT_THAT(fixture.run(), succeeds()) << zone;
    const std::string converted = fixture.call({"convert"}).out;
    fixture.yaml("");
    fixture.folder.write("g.yaml", converted);
    fixture.commit(2, {insert(t, {2})}, at("2026-07-15 12:00"));
    ASSERT_THAT(fixture.run(), succeeds()) << zone;
    EXPECT_EQ(fixture.rows("select substr(at, 6, 11) from t order by id"), times) << zone;
  }
}

TEST(NothingIsIgnored, WhatCouldChangeRowsIsRefused) {
  Fixture fixture(Engine::Sqlite);
  fixture.db.exec("create table t (id int primary key, a text, other text)");
  const trail::TableDef t = keyed_table("SHOP.T", {"A", "B"});
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  const std::string map = "\nMAP SHOP.T, TARGET t";
  const std::vector<std::pair<std::string, std::string>> files = {
      {"SETENV (TZ = \"CET-1CEST\")" + map, "expected a time zone"},
      {"SETENV (TZ = \"BST\")" + map, "expected a time zone"},
      {"DBOPTIONS INTEGRATEDPARAMS (parallelism 2, suppresstriggers N)" + map,
       "SUPPRESSTRIGGERS is not supported"},
      {"DBOPTIONS INTEGRATEDPARAMS (MAXIMUM_SCN 5)" + map, "MAXIMUM_SCN is not supported"},
      {"DDLOPTIONS REPORT &\nIGNOREDELETES" + map, "not an option of DDLOPTIONS"},
      {"COLMATCH NAMES other = bb" + map, "SHOP.T has no column bb"},
      {"COLMATCH NAMES othr = b" + map, "has no column othr"},
      {map + ", INSERTALLRECORDS, KEYCOLS (idd)", "keycols names idd"},
      {map + ", WHERE (\"AA\" = 'a')", "SHOP.T has no column AA"},
      {map + ", FILTER (@STREQ (\"AA\", \"a1\"))", "SHOP.T has no column AA"}};
  for (const auto& [text, reason] : files) {
    fixture.prm(text + ";");
    EXPECT_THAT(fixture.call({"check"}), exits(78, {reason})) << text;
  }
  fixture.prm("REPERROR (1722, ABEND)" + map + ";");
  EXPECT_THAT(fixture.call({"check"}), succeeds({"REPERROR 1722 is read as the target's own"}));
  fixture.yaml("maps: [{source: SHOP.T, target: t, insertallrecords: true, filter_each: row}]");
  EXPECT_THAT(fixture.call({"check"}), fails(errors::kParameters, {"can only judge records"}));
}

}  // namespace
}  // namespace trailkeep::test
