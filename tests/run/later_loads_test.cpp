// A CSN counts only for the export that it was given for.
#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class LaterLoads : public OnEachEngine {
 protected:
  // With no keys, a doubled row would show. Both t and quiet were loaded at CSN 10.
  LaterLoads() {
    for (const std::string table : {"t", "quiet", "late"})
      fixture.db.exec("create table " + table + " (id int, a varchar(20))");
    fixture.db.exec("insert into t values (1, 'a'); insert into quiet values (1, 'a')");
    fixture.commit(5, {insert(t, {1, "a"})});
    fixture.commit(20, {insert(t, {2, "a"})});
  }
  Outcome set(const std::string& table, const std::string& csn) const {
    return fixture.call({"instantiation", "set"}, {table, csn});
  }
  Lines ids(const std::string& table) const {
    return fixture.rows("select id from " + table + " order by id");
  }

  void expect_a_later_export_to_need_its_csn() {
    fixture.commit(22, {insert(quiet, {2, "a"})});
    fixture.commit(25, {insert(late, {1, "a"})});
    fixture.db.exec("insert into late values (1, 'a')");
    fixture.commit(35, {insert(late, {2, "a"})});
    EXPECT_THAT(fixture.call({"check"}), finds(errors::kInstantiationMissing, {"SHOP.LATE CSN"}));
    EXPECT_THAT(fixture.run(), fails(errors::kInstantiationMissing, {"SHOP.LATE CSN"}));
    EXPECT_EQ(ids("quiet"), (Lines{"1", "2"}));
    ASSERT_THAT(set("SHOP.LATE", "30"), succeeds());
    EXPECT_THAT(fixture.run(), succeeds());
    EXPECT_EQ(ids("late"), (Lines{"1", "2"}));
  }

  const std::string all = "maps:\n  - {source: 'SHOP.*', target: '*'}\n";
  const trail::TableDef t = keyed_table("SHOP.T", {"A"});
  const trail::TableDef quiet = keyed_table("SHOP.QUIET", {"A"});
  const trail::TableDef late = keyed_table("SHOP.LATE", {"A"});
};

TEST_P(LaterLoads, AreNotCoveredByAnOldWildcardCsn) {
  fixture.yaml(all);
  ASSERT_THAT(set("SHOP.*", "10"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  expect_a_later_export_to_need_its_csn();
}

TEST_P(LaterLoads, AreNotCoveredByAnOldStartPoint) {
  fixture.prm("DBOPTIONS ENABLE_INSTANTIATION_FILTERING\nMAP SHOP.*, TARGET *;");
  ASSERT_THAT(fixture.call({"run"}, {"--once", "--aftercsn", "10"}), succeeds());
  expect_a_later_export_to_need_its_csn();
}

TEST_P(LaterLoads, AWildcardDoesNotYieldToATablesEarlierCsnUnsaid) {
  fixture.yaml(all);
  ASSERT_THAT(set("SHOP.T", "1"), succeeds());
  const Outcome refusal = set("SHOP.*", "10");
  EXPECT_THAT(refusal, fails(errors::kInstantiationConflict, {"SHOP.T"}));
  ASSERT_THAT(fixture.follow(refusal, "instantiation set"), succeeds());
  ASSERT_THAT(set("SHOP.*", "10"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids("t"), (Lines{"1", "2"}));
}

TEST_P(LaterLoads, ACsnThatMissesItsTableIsNotIgnored) {
  fixture.yaml("maps: [{source: SHOP.T, target: t}]\n");
  ASSERT_THAT(set("SHOP.T", "10"), succeeds());
  fixture.db.exec("alter table t rename to t2");
  fixture.yaml("maps: [{source: SHOP.T, target: t2}]\n");
  EXPECT_THAT(fixture.run(), fails(errors::kInstantiationMissing));
  ASSERT_THAT(set("SHOP.T", "10"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids("t2"), (Lines{"1", "2"}));
}

TEST_P(LaterLoads, ARefillUnderANewNameDoesNotKeepTheOldCsn) {
  fixture.yaml(all);
  ASSERT_THAT(set("SHOP.T", "10"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec("delete from t");
  const std::string file =
      fixture.folder.write("h.yaml", "group: h\ntrail: dirdat/tr\ntarget: " + fixture.db.url() + "\n" + all);
  const Outcome refusal = run_trailkeep({"forget", file, "g", "--yes"});
  EXPECT_THAT(refusal, fails(errors::kInstantiationConflict));
  ASSERT_THAT(fixture.follow(refusal, "instantiation clear"), succeeds());
  ASSERT_THAT(run_trailkeep({"forget", file, "g", "--yes"}), succeeds());
  EXPECT_THAT(run_trailkeep({"run", file, "--once"}), succeeds());
  EXPECT_EQ(ids("t"), (Lines{"1", "2"}));
}

RUN_ON_EACH_ENGINE(LaterLoads);

}  // namespace
}  // namespace trailkeep::test
