// Writers of one table whose maps do not show that they meet.
#include "fleet.h"

namespace trailkeep::test {
namespace {

class OtherWriters : public Fleet {
 protected:
  OtherWriters() { fixture.db.exec("create table t (id int, a varchar(20), b varchar(20))"); }

  static std::string map_where(const std::string& condition, const std::string& source = "SHOP.T") {
    return fmt::format("maps: [{{source: {}, target: t, where: \"{}\"}}]\n", source, condition);
  }
  Lines ids() const { return fixture.rows("select id from t order by id"); }

  const trail::TableDef u = keyed_table("SHOP.U", {"A", "B"});
};

TEST_P(OtherWriters, FiltersThatMayOverlapAreRefusedWhereNoKeyWouldShowIt) {
  fixture.commit(1, {insert(t, {5, "a", "b"}), insert(t, {15, "a", "b"})});
  configure("first", map_where("ID < 10"));
  ASSERT_THAT(run_once("first"), succeeds());
  configure("second", map_where("ID > 1"));
  EXPECT_THAT(run_once("second"), fails(errors::kWrittenTwice, {"group first"}));
  configure("second", map_where("ID >= 10"));
  EXPECT_THAT(run_once("second"), succeeds());
  EXPECT_EQ(ids(), (Lines{"5", "15"}));
}

TEST_P(OtherWriters, AGroupThatIsBehindDoesNotTakeTheRowOfAnothersFilter) {
  fixture.commit(1, {insert(t, {1, "a", "x"})});
  fixture.commit(2, {update(t, {1, "b", "x"})});
  fixture.commit(3, {update(t, {1, "a", "x"})});
  configure("first", map_where("A = 'a'"));
  configure("second", map_where("A = 'b'"));
  ASSERT_THAT(run_once("first"), succeeds());
  EXPECT_THAT(run_once("second"), fails(errors::kBadValue));
  EXPECT_EQ(fixture.rows("select * from t"), Lines{"1|a|x"});
}

TEST_P(OtherWriters, ARunningFilterLearnsOfASourceThatJoinsItsTable) {
  fixture.commit(1, {insert(t, {9, "a", "x"})});
  configure("first", map_where("B = 'x'"));
  Process first(command("run", "first"));
  ASSERT_TRUE(eventually([&] { return fixture.value_so_far("select id from t") == "9"; }));

  fixture.commit(2, {insert(u, {1, "a", "x"})});
  configure("second", "maps: [{source: SHOP.U, target: t}]\n");
  ASSERT_THAT(run_once("second"), succeeds());
  fixture.commit(3, {insert(t, {1, "a", "hidden"}), erase(t, {1, kAbsent, kAbsent})});
  EXPECT_THAT(first.wait(), fails(errors::kNeedsOldValues));
  EXPECT_EQ(ids(), (Lines{"1", "9"}));
}

RUN_ON_EACH_ENGINE(OtherWriters);

class OtherNames : public OtherWriters {};
INSTANTIATE_TEST_SUITE_P(On, OtherNames, testing::Values(Engine::PostgreSql),
                         testing::PrintToStringParamName());

TEST_P(OtherNames, AViewDoesNotHideASecondCopy) {
  fixture.db.exec("create view seen as select * from t");
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", "maps: [{source: SHOP.T, target: t}]\n");
  configure("second", "maps: [{source: SHOP.T, target: seen}]\n");
  ASSERT_THAT(run_once("first"), succeeds());
  EXPECT_THAT(run_once("second"), fails(errors::kWrittenTwice));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(OtherNames, ATruncateLeavesWhatTheSameGroupWroteToAPartition) {
  fixture.db.exec(
      "drop table t; create table t (id int, a text, b text) partition by list (id); create table part "
      "partition of t default");
  fixture.commit(1, {insert(u, {2, "a", "b"})});
  fixture.commit(2, {truncate(t)});
  configure("first", "maps: [{source: SHOP.T, target: t}, {source: SHOP.U, target: part}]\n");
  const Outcome refusal = run_once("first");
  EXPECT_THAT(refusal, fails(errors::kRowsOfOtherGroup, {"SHOP.U"}));
  EXPECT_EQ(ids(), Lines{"2"});
  ASSERT_THAT(fixture.follow(refusal, "forget", "--yes"), succeeds());
  EXPECT_THAT(run_once("first"), succeeds());
}

// On MySQL, group `guest` has its state in another database than the table.
class OtherDatabases : public OtherWriters {
 protected:
  OtherDatabases() {
    fixture.commit(1, {insert(t, {1, "a", "b"}), insert(u, {2, "a", "b"})});
    configure("home", "maps: [{source: SHOP.T, target: t}]\n");
  }
  Outcome run_guest(const std::string& source, const Database& state) const {
    configure("guest", fmt::format("maps: [{{source: {}, target: {}.t}}]\n", source, fixture.db.name()));
    return call("run", "guest", {"--once", "--target", state.url()});
  }
  void copy_state(const Database& from, const Database& to) const {
    for (const char* table : {"checkpoint", "maps", "bindings"}) {
      to.exec(
          fmt::format("create table trailkeep_{0} like {1}.trailkeep_{0}; insert into trailkeep_{0} select * "
                      "from {1}.trailkeep_{0}",
                      table, from.name()));
    }
  }

  Database elsewhere{Engine::MySql};
};
INSTANTIATE_TEST_SUITE_P(On, OtherDatabases, testing::Values(Engine::MySql),
                         testing::PrintToStringParamName());

TEST_P(OtherDatabases, AGroupFromAnotherIsRefusedUntilItsUrlIsTheSame) {
  ASSERT_THAT(run_once("home"), succeeds());
  for (const char* source : {"SHOP.T", "SHOP.U"})
    EXPECT_THAT(run_guest(source, elsewhere),
                fails(errors::kWrittenTwice, {"group home", fixture.db.name()}));
  EXPECT_THAT(run_guest("SHOP.U", fixture.db), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(OtherDatabases, TheTablesOwnGroupIsRefusedUntilTheOtherIsForgotten) {
  ASSERT_THAT(run_guest("SHOP.U", elsewhere), succeeds());
  EXPECT_THAT(run_once("home"), fails(errors::kWrittenTwice, {"group guest", elsewhere.name()}));
  ASSERT_THAT(call("forget", "home",
                   {"guest", "--table", fixture.db.name() + ".t", "--target", elsewhere.url(), "--yes"}),
              succeeds());
  EXPECT_THAT(run_once("home"), succeeds());
}

TEST_P(OtherDatabases, ATruncateLeavesTheRowsOfGroupsThatAlreadyShareATable) {
  ASSERT_THAT(run_guest("SHOP.U", elsewhere), succeeds());
  elsewhere.exec("rename table trailkeep_bindings to hidden");
  ASSERT_THAT(run_once("home"), succeeds());
  elsewhere.exec("rename table hidden to trailkeep_bindings");
  fixture.commit(2, {truncate(t)});
  EXPECT_THAT(run_once("home"), fails(errors::kRowsOfOtherGroup, {"group guest"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(OtherDatabases, ARestoredCopyOfTheStateStopsOnlyItself) {
  ASSERT_THAT(run_guest("SHOP.U", elsewhere), succeeds());
  const Database copy(Engine::MySql);
  copy_state(elsewhere, copy);
  fixture.commit(2, {truncate(u), insert(u, {3, "a", "b"})});
  EXPECT_THAT(run_guest("SHOP.U", elsewhere), succeeds());
  EXPECT_THAT(run_guest("SHOP.U", copy), fails(errors::kWrittenTwice));
  EXPECT_EQ(ids(), Lines{"3"});
}

}  // namespace
}  // namespace trailkeep::test
