// DDL records that change rows.
#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class SourceDdl : public OnEachEngine {
 protected:
  SourceDdl() {
    fixture.db.exec(
        "create table t (id int primary key, a varchar(20)); create table log (id int, op varchar(20))");
    fixture.yaml(R"yaml(maps:
  - {source: SHOP.T, target: t}
  - {source: SHOP.T, history: h}
  - {source: SHOP.T, target: log, insertallrecords: true, get: [truncates], colmap: {op: "@GETENV('GGHEADER', 'OPTYPE')"}}
)yaml");
    fixture.commit(1, {insert(t, {1, "old"})});
  }
  Outcome as_of(const std::string& csn) const {
    return fixture.call({"asof"}, {"SHOP.T", "--csn", csn, "--csv"});
  }
  Lines ids() const { return fixture.rows("select id from t order by id"); }

  const trail::TableDef t = keyed_table("SHOP.T", {"A"});
};

TEST_P(SourceDdl, ATruncateIsATruncateAlsoInAFileThatNeverDescribesTheTable) {
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.close_trail();
  fixture.commit_ddl(2, "SHOP.T", "truncate table t reuse storage");
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(3, {insert(t, {2, "new"})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"2"});
  EXPECT_EQ(fixture.rows("select op from log order by op"), (Lines{"INSERT", "INSERT", "TRUNCATE"}));
  EXPECT_THAT(as_of("1"), succeeds({"old"}));
  EXPECT_THAT(as_of("3").out,
              testing::AllOf(testing::HasSubstr("new"), testing::Not(testing::HasSubstr("old"))));
  EXPECT_THAT(fixture.call({"verify"}, {"--against-trail"}), succeeds());
}

TEST_P(SourceDdl, ATruncateThatComesAgainOrIsOfAnotherTableRemovesNothing) {
  fixture.commit_ddl(2, "SHOP.T", "TRUNCATE TABLE SHOP.T");
  fixture.commit(3, {insert(t, {2, "new"})});
  fixture.close_trail();
  fixture.commit_ddl(2, "SHOP.T", "TRUNCATE TABLE SHOP.T");
  fixture.commit_ddl(4, "OTHER.T", "truncate table t");
  fixture.commit_ddl(5, "SHOP.T", "alter table t add constraint c check (a <> 'drop partition')");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"2"});
}

TEST_P(SourceDdl, RowsThatGoUnseenStopAReplicaAndOpenAGap) {
  fixture.commit_ddl(2, "SHOP.T", "alter table t drop partition p2019 update global indexes");
  fixture.commit(3, {insert(t, {2, "new"})});
  const Outcome stop = fixture.run();
  EXPECT_THAT(stop, fails(errors::kDdlNotFollowed, {"a partition was dropped"}));
  ASSERT_THAT(fixture.follow(stop, "skip", "--yes"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(as_of("1"), succeeds({"old"}));
  EXPECT_THAT(as_of("3"), fails(errors::kHistoryNotCovered, {"a partition was dropped"}));
  EXPECT_THAT(fixture.call({"verify"}), succeeds());
}

TEST_P(SourceDdl, HistoryAloneDoesNotStopForThem) {
  fixture.yaml("maps:\n  - {source: SHOP.T, history: h}\n");
  fixture.commit_ddl(2, "SHOP.STAGE", "alter table stage exchange partition p with table t");
  fixture.commit(3, {insert(t, {2, "new"})});
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(as_of("3"), fails(errors::kHistoryNotCovered, {"exchanged"}));
}

TEST_P(SourceDdl, ADroppedTablesRowsStayUntilItsNameIsUsedAgain) {
  fixture.commit_ddl(2, "SHOP.T", "drop table t purge");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
  EXPECT_THAT(as_of("2").out, testing::Not(testing::HasSubstr("old")));
  fixture.commit_ddl(3, "SHOP.T", "create table t (id number primary key, a varchar2(100))");
  fixture.commit(4, {insert(t, {2, "new"})});
  EXPECT_THAT(fixture.run(), fails(errors::kDroppedTableRows));
  fixture.db.exec("delete from t");
  fixture.commit_ddl(5, "SHOP.T", "drop table t");
  fixture.commit(6, {insert(t, {3, "newer"})});
  const Outcome stop = fixture.run();
  EXPECT_THAT(stop, fails(errors::kDroppedTableRows));
  ASSERT_THAT(fixture.follow(stop, "accept", "--yes"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"2", "3"}));
}

TEST_P(SourceDdl, ATruncateInAnUnknownContainerEmptiesNothing) {
  fixture.yaml("maps:\n  - {source: PDB1.SHOP.T, target: t}\n");
  const trail::TableDef contained = keyed_table("PDB1.SHOP.T", {"A"});
  fixture.commit(2, {insert(contained, {7, "a"})});
  fixture.commit_ddl(3, "SHOP.T", "truncate table t");
  EXPECT_THAT(fixture.run(), fails(errors::kDdlNotFollowed));
  EXPECT_EQ(ids(), Lines{"7"});
}

TEST_P(SourceDdl, ATruncateOfANamesakeOrFromBeforeTheLoadEmptiesNothing) {
  fixture.yaml("maps:\n  - {source: 'SHOP.\"t\"', target: t}\n");
  const trail::TableDef lower = keyed_table("SHOP.t", {"A"});
  fixture.commit(2, {insert(lower, {7, "a"})});
  fixture.commit_ddl(3, "SHOP.T", "truncate table t");
  EXPECT_THAT(fixture.run(), succeeds());

  fixture.yaml("maps:\n  - {source: SHOP.LOADED, target: t}\n");
  ASSERT_THAT(fixture.call({"instantiation", "set"}, {"PDB1.SHOP.LOADED", "20"}), succeeds());
  fixture.commit_ddl(15, "SHOP.LOADED", "truncate table loaded");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"7"});
}

TEST_P(SourceDdl, ATableThatBeginsWithRowsMustBeLoaded) {
  fixture.yaml("maps:\n  - {source: SHOP.*, target: '*'}\n");
  fixture.commit_ddl(2, "SHOP.FRESH", "create table fresh as select * from t");
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec("create table fresh (id int primary key, a varchar(20))");
  const trail::TableDef fresh = keyed_table("SHOP.FRESH", {"A"});
  fixture.commit(3, {insert(fresh, {2, "a"})});
  const Outcome stop = fixture.run();
  EXPECT_THAT(stop, fails(errors::kChangesMissed));
  ASSERT_THAT(fixture.follow(stop, "accept", "--yes"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
}

TEST_P(SourceDdl, AStatementThatNamesNoTableAsksWhetherItEmptiedAny) {
  fixture.commit_ddl(2, "SYS.OLD", "drop tablespace old including contents and datafiles");
  fixture.commit(3, {insert(t, {2, "new"})});
  fixture.commit_ddl(4, "SHOP.C", "truncate cluster c");
  fixture.commit(5, {insert(t, {3, "newer"})});
  const Outcome harmless = fixture.run();
  EXPECT_THAT(harmless, fails(errors::kDdlNotFollowed, {"tablespace"}));
  ASSERT_THAT(fixture.follow(harmless, "accept", "--yes"), succeeds());

  const Outcome harmful = fixture.run();
  EXPECT_THAT(harmful, fails(errors::kDdlNotFollowed, {"cluster"}));
  fixture.db.exec("delete from t");
  ASSERT_THAT(fixture.follow(harmful, "skip", "--yes"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"3"});
  EXPECT_THAT(as_of("3"), succeeds({"old", "new"}));
  EXPECT_THAT(as_of("5"), fails(errors::kHistoryNotCovered, {"a cluster was truncated"}));
}

RUN_ON_EACH_ENGINE(SourceDdl);

}  // namespace
}  // namespace trailkeep::test
