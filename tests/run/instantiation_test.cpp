// A table that was loaded at a CSN gets each later change once, wherever the group stands.
#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class Instantiation : public OnEachEngine {
 protected:
  // With no keys, a doubled row would show.
  Instantiation() {
    fixture.db.exec("create table t (id int, a varchar(20)); create table u (id int, a varchar(20))");
    fixture.commit(5, {insert(t, {1, "a"}), insert(u, {1, "a"})});
    fixture.commit(10, {insert(t, {2, "a"})});
    fixture.commit(15, {update(t, {1, "b"}), insert(t, {3, "a"}), insert(u, {2, "a"})});
    fixture.commit(20, {erase(t, {2, "a"})});
  }
  void load_as_of_10() const { fixture.db.exec("delete from t; insert into t values (1, 'a'), (2, 'a')"); }
  Outcome set(const std::string& csn, Lines options = {}) const {
    options.insert(options.begin(), {"SHOP.T", csn});
    return fixture.call({"instantiation", "set"}, options);
  }
  Lines table() const { return fixture.rows("select * from t order by id"); }

  const std::string map_u =
      "maps:\n  - {source: SHOP.U, target: u}\n  - {source: SHOP.U, history: u_history}\n";
  const std::string map_both = map_u + "  - {source: SHOP.T, target: t}\n";
  const Lines as_of_20 = {"1|b", "3|a"};
  const trail::TableDef t = keyed_table("SHOP.T", {"A"});
  const trail::TableDef u = keyed_table("SHOP.U", {"A"});
};

TEST_P(Instantiation, ACsnThatWasPassedIsRefusedWithACatchUp) {
  fixture.yaml(map_both);
  ASSERT_THAT(fixture.run(), succeeds());
  load_as_of_10();
  const Outcome refusal = set("10");
  EXPECT_THAT(refusal, fails(errors::kInstantiationPassed, {"group g"}));
  EXPECT_THAT(fixture.call({"instantiation", "list"}), succeeds({"no such"}));

  EXPECT_THAT(fixture.follow(refusal, "instantiation set"), succeeds({"checkpoint: 3"}));
  EXPECT_EQ(table(), as_of_20);
  fixture.commit(25, {insert(t, {4, "a"})});
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"1|b", "3|a", "4|a"}));
  EXPECT_EQ(fixture.value("select count(*) from u"), "2");
  EXPECT_THAT(fixture.call({"verify"}), succeeds());
  EXPECT_THAT(set("25"), succeeds());
}

TEST_P(Instantiation, ACatchUpThatCannotBeRightChangesNothing) {
  fixture.yaml(map_both);
  fixture.close_trail();
  fixture.commit(25, {insert(t, {4, "a"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec("delete from t; insert into t values (1, 'a')");
  EXPECT_THAT(set("10", {"--catch-up"}), fails(errors::kCatchUpFailed, {"DELETE on SHOP.T"}));
  EXPECT_EQ(table(), Lines{"1|a"});

  load_as_of_10();
  std::filesystem::remove(fixture.trail_file(0));
  EXPECT_THAT(set("10", {"--catch-up"}), fails(errors::kCatchUpFailed, {"oldest file begins after"}));
  EXPECT_THAT(fixture.call({"instantiation", "list"}), succeeds({"no such"}));
}

TEST_P(Instantiation, AMapThatComesAfterTheGroupPassedItsCsnIsRefused) {
  fixture.yaml(map_both);
  load_as_of_10();
  ASSERT_THAT(set("10"), succeeds());
  fixture.yaml(map_u);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.yaml(map_both);
  EXPECT_THAT(fixture.call({"check"}), finds(errors::kInstantiationPassed));
  const Outcome refusal = fixture.run();
  EXPECT_THAT(refusal, fails(errors::kInstantiationPassed));
  EXPECT_THAT(fixture.follow(refusal, "instantiation set"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), as_of_20);
}

TEST_P(Instantiation, CatchingUpOneNewMapDoesNotExcuseAnother) {
  const std::string replicas = "maps:\n  - {source: SHOP.T, target: t}\n  - {source: SHOP.U, target: u}\n";
  fixture.yaml(replicas);
  load_as_of_10();
  ASSERT_THAT(fixture.call({"instantiation", "set"}, {"SHOP.*", "10"}), succeeds());
  fixture.yaml("maps:\n  - {source: SHOP.U, history: u_history}\n");
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.yaml(replicas);
  for (int map = 0; map < 2; ++map)
    ASSERT_THAT(fixture.follow(fixture.run(), "instantiation set"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), as_of_20);
  EXPECT_EQ(fixture.rows("select id from u"), Lines{"2"});
}

TEST_P(Instantiation, AStartPointPastItIsRefused) {
  fixture.yaml("maps:\n  - {source: SHOP.T, target: t}\n");
  load_as_of_10();
  ASSERT_THAT(set("10"), succeeds());
  const Outcome refusal = fixture.call({"run"}, {"--once", "--aftercsn", "15"});
  EXPECT_THAT(refusal, fails(errors::kInstantiationPassed));
  EXPECT_THAT(fixture.follow(refusal, "run", "--once"), succeeds());
  EXPECT_EQ(table(), as_of_20);
}

TEST_P(Instantiation, FilteringNeedsACsnForALoadedTable) {
  fixture.prm("DBOPTIONS ENABLE_INSTANTIATION_FILTERING\nMAP SHOP.*, TARGET *;");
  load_as_of_10();
  EXPECT_THAT(fixture.call({"check"}), finds(errors::kInstantiationMissing));
  EXPECT_THAT(fixture.run(), fails(errors::kInstantiationMissing));
  ASSERT_THAT(set("10"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), as_of_20);
  fixture.commit(25, {insert(u, {3, "a"})});
  EXPECT_THAT(fixture.run(), succeeds());
}

TEST_P(Instantiation, AStartPointStandsInForTheCsn) {
  fixture.prm("DBOPTIONS ENABLE_INSTANTIATION_FILTERING\nMAP SHOP.T, TARGET t;");
  load_as_of_10();
  EXPECT_THAT(fixture.run(), fails(errors::kInstantiationMissing));
  EXPECT_THAT(fixture.call({"run"}, {"--once", "--aftercsn", "10"}), succeeds());
  EXPECT_EQ(table(), as_of_20);
}

TEST_P(Instantiation, ACatchUpIsForOneOfSeveralTables) {
  fixture.db.exec("create table log (id int)");
  fixture.yaml(
      "maps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n  - {source: SHOP.T, target: t}\n");
  ASSERT_THAT(fixture.run(), succeeds());
  load_as_of_10();
  EXPECT_THAT(set("10", {"--catch-up"}), fails(errors::kUsage, {"--only-target"}));
  EXPECT_THAT(fixture.follow(set("10"), "instantiation set"), succeeds());
  EXPECT_EQ(table(), as_of_20);
  EXPECT_EQ(fixture.value("select count(*) from log"), "5");
}

TEST_P(Instantiation, ATrailThatWasPurgedPastItIsRefused) {
  fixture.yaml("maps:\n  - {source: SHOP.T, target: t}\n");
  fixture.close_trail();
  fixture.commit(25, {insert(t, {4, "a"})});
  std::filesystem::remove(fixture.trail_file(0));
  ASSERT_THAT(set("10"), succeeds());
  const Outcome refusal = fixture.run();
  EXPECT_THAT(refusal, fails(errors::kTrailStartsLate, {"at 25"}));
  ASSERT_THAT(fixture.follow(refusal, "alter", "--yes"), succeeds({"SHOP.T was loaded at CSN 10"}));
  EXPECT_THAT(fixture.run(), succeeds());
}

TEST_P(Instantiation, ATableThatLeavesMapexcludeIsANewMap) {
  const std::string all = "maps:\n  - {source: 'SHOP.*', target: '*'}\n";
  fixture.yaml("mapexclude: [SHOP.T]\n" + all);
  load_as_of_10();
  ASSERT_THAT(fixture.call({"instantiation", "set"}, {"SHOP.*", "10"}), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.yaml(all);
  ASSERT_THAT(fixture.follow(fixture.run(), "instantiation set"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), as_of_20);
}

RUN_ON_EACH_ENGINE(Instantiation);

}  // namespace
}  // namespace trailkeep::test
