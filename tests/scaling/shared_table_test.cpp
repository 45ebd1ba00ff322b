// Groups that write to one table without @RANGE.
#include "fleet.h"

namespace trailkeep::test {
namespace {

class SharedTable : public Fleet {
 protected:
  SharedTable() { fixture.db.exec("create table t (id int, a varchar(20), b varchar(20))"); }

  static std::string map_of(const std::string& source, const std::string& more = "") {
    return fmt::format("maps:\n  - {{source: '{}', target: t{}}}\n", source, more);
  }
  Lines ids() const { return fixture.rows("select id from t order by id"); }

  const trail::TableDef u = keyed_table("SHOP.U", {"A", "B"});
};

TEST_P(SharedTable, ACopyOfAGroupsFileIsRefusedAndCanTakeOver) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  configure("copy", map_of("shop.t"));
  ASSERT_THAT(run_once("first"), succeeds());
  fixture.commit(2, {insert(t, {2, "a", "b"})});

  EXPECT_THAT(call("check", "copy"), finds(errors::kWrittenTwice, {"group first"}));
  const Outcome refusal = run_once("copy");
  EXPECT_THAT(refusal, fails(errors::kWrittenTwice, {"group first"}));
  EXPECT_EQ(ids(), Lines{"1"});

  ASSERT_THAT(fixture.follow(refusal, "takeover", "--yes"), succeeds());
  fixture.close_trail();
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  EXPECT_THAT(run_once("copy"), succeeds());
  EXPECT_THAT(run_once("first"), fails(errors::kNoCheckpoint, {"group first"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
  fixture.commit(3, {truncate(t)});
  EXPECT_THAT(run_once("copy"), succeeds());
  EXPECT_EQ(ids(), Lines{});
}

TEST_P(SharedTable, MapsOverlapHoweverTheyAreWritten) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", "maps:\n  - {source: 'SHOP.T*', target: '*'}\n");
  ASSERT_THAT(run_once("first"), succeeds());
  for (const std::string& maps : {map_of("SHOP.T"), map_of("SHOP.T", ", where: \"A = 'a'\""),
                                  std::string("maps:\n  - {source: '*.*T', target: '*'}\n")}) {
    configure("other", maps);
    EXPECT_THAT(run_once("other"), fails(errors::kWrittenTwice)) << maps;
  }
  EXPECT_THAT(run_once("first"), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(SharedTable, GroupsThatSelectOtherRowsRunUntilOneSelectsTheSame) {
  fixture.commit(1, {insert(t, {1, "a", "b"}), insert(t, {2, "z", "b"})});
  configure("first", map_of("SHOP.T", ", where: \"A = 'a'\""));
  configure("second", map_of("SHOP.T", ", where: \"A = 'z'\""));
  configure("rest", "mapexclude: [SHOP.T]\nmaps:\n  - {source: 'SHOP.*', target: '*'}\n");
  for (const char* group : {"first", "second", "rest"}) EXPECT_THAT(run_once(group), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));

  configure("second", map_of("SHOP.T", ", where: \"A = 'a'\""));
  ASSERT_THAT(fixture.follow(run_once("second"), "accept", "--yes"), succeeds());
  EXPECT_THAT(run_once("second"), fails(errors::kWrittenTwice));
  configure("rest", "maps:\n  - {source: 'SHOP.*', target: '*'}\n");
  EXPECT_THAT(run_once("rest"), fails(errors::kWrittenTwice));
}

TEST_P(SharedTable, ATruncateLeavesAnotherGroupsRows) {
  fixture.commit(1, {insert(t, {1, "a", "b"}), insert(u, {2, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  configure("second", map_of("SHOP.U"));
  ASSERT_THAT(run_once("first"), succeeds());
  ASSERT_THAT(run_once("second"), succeeds());
  fixture.commit(2, {truncate(t)});
  EXPECT_THAT(run_once("first"), fails(errors::kRowsOfOtherGroup, {"group second"}));

  // The rows stay when their map goes.
  configure("second", map_of("SHOP.OTHER"));
  ASSERT_THAT(run_once("second"), succeeds());
  const Outcome refusal = run_once("first");
  EXPECT_THAT(refusal, fails(errors::kRowsOfOtherGroup, {"group second"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));

  ASSERT_THAT(fixture.follow(refusal, "forget", "--yes"), succeeds());
  EXPECT_THAT(run_once("first"), succeeds());
  EXPECT_EQ(ids(), Lines{});
}

TEST_P(SharedTable, TwoTrailsMayFeedItButNotEmptyIt) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  ASSERT_THAT(run_once("first"), succeeds());

  Fixture other(Engine::Sqlite);
  other.commit(7, {insert(t, {2, "a", "b"})});
  configure("second", map_of("SHOP.T"));
  const Lines options = {"--once", "--trail", other.trail_prefix()};
  EXPECT_THAT(call("run", "second", options), succeeds());
  EXPECT_THAT(run({program_path("trailkeep"), "instantiation", "set", host_of("first") + "/group.yaml",
                   "SHOP.T", "1000"}),
              fails(errors::kInstantiationConflict));
  other.commit_ddl(8, "SHOP.T", "truncate table t");
  EXPECT_THAT(call("run", "second", options), fails(errors::kRowsOfOtherGroup, {"group first"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(SharedTable, AGroupThatLastRanUnderFormat1IsKnownByItsMaps) {
  fixture.commit(1, {insert(t, {1, "a", "b"}), insert(u, {2, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  configure("second", map_of("SHOP.U"));
  ASSERT_THAT(run_once("first"), succeeds());
  ASSERT_THAT(run_once("second"), succeeds());
  fixture.db.exec(fmt::format("delete from {}; update {} set format = 1, split_at = ''",
                              fixture.own_table("bindings"), fixture.own_table("maps")));
  fixture.commit(2, {truncate(t)});
  EXPECT_THAT(run_once("first"), fails(errors::kRowsOfOtherGroup, {"group second"}));
  ASSERT_THAT(run_once("second"), succeeds());
  EXPECT_THAT(run_once("first"), fails(errors::kRowsOfOtherGroup, {"group second"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(SharedTable, ACopyIsRefusedEvenWhereOneGroupMayHaveDuplicateMaps) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  const std::string allowed = "allowduptargetmap: true\n";
  configure("first", allowed + map_of("SHOP.T"));
  configure("copy", allowed + map_of("SHOP.T"));
  configure("other", allowed + map_of("SHOP.T", ", colmap: {id: ID + 10}"));
  ASSERT_THAT(run_once("first"), succeeds());
  EXPECT_THAT(run_once("copy"), fails(errors::kWrittenTwice));
  EXPECT_THAT(run_once("other"), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "11"}));
}

TEST_P(SharedTable, ATruncateLeavesRowsThatWereLoadedForAnotherGroup) {
  fixture.db.exec("insert into t values (2, 'a', 'b')");
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  configure("second", map_of("SHOP.U"));
  ASSERT_THAT(run_once("second"), succeeds());
  fixture.commit(2, {truncate(t)});
  const Outcome refusal = run_once("first");
  EXPECT_THAT(refusal, fails(errors::kRowsOfOtherGroup, {"group second"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
  ASSERT_THAT(fixture.follow(refusal, "forget", "--yes"), succeeds());
  EXPECT_THAT(run_once("first"), succeeds());
}

TEST_P(SharedTable, EachGroupThatFeedsItMustCatchUpOnce) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  fixture.commit(2, {insert(t, {2, "a", "b"}), insert(t, {3, "z", "b"})});
  configure("first", map_of("SHOP.T", ", where: \"A = 'a'\""));
  configure("second", map_of("SHOP.T", ", where: \"A = 'z'\""));
  ASSERT_THAT(run_once("first"), succeeds());
  ASSERT_THAT(run_once("second"), succeeds());
  fixture.db.exec("delete from t where id > 1");
  const Lines catch_up = {program_path("trailkeep"),
                          "instantiation",
                          "set",
                          host_of("first") + "/group.yaml",
                          "SHOP.T",
                          "1",
                          "--catch-up"};
  EXPECT_THAT(run(catch_up), succeeds({"checkpoint: 1", "group second feeds this table too"}));
  EXPECT_THAT(run(catch_up), fails(errors::kNotConfirmed));
  const Outcome refusal = run_once("second");
  EXPECT_THAT(refusal, fails(errors::kInstantiationPassed));
  EXPECT_THAT(fixture.follow(refusal, "instantiation set"), succeeds());
  for (const char* group : {"first", "second"}) EXPECT_THAT(run_once(group), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2", "3"}));
}

TEST_P(SharedTable, AGroupHandsOneTableOfItsWildcardToAnother) {
  fixture.db.exec("create table u (id int, a varchar(20), b varchar(20))");
  fixture.commit(1, {insert(t, {1, "a", "b"}), insert(u, {1, "a", "b"})});
  const std::string all = "maps:\n  - {source: 'SHOP.*', target: '*'}\n";
  configure("first", all);
  ASSERT_THAT(run_once("first"), succeeds());
  configure("second", map_of("SHOP.T"));
  ASSERT_THAT(fixture.follow(run_once("second"), "takeover", "--yes"), succeeds());
  const trail::TableDef wider = keyed_table("SHOP.T", {"A", "B", "C"});
  fixture.commit(2, {insert(t, {2, "a", "b"}), insert(u, {2, "a", "b"})});
  fixture.commit(3, {insert(wider, {3, "a", "b", "c"})});
  EXPECT_THAT(run_once("second"), fails(errors::kSourceColumnUnmapped, {"column C of SHOP.T"}));
  EXPECT_THAT(run_once("first"), fails(errors::kWrittenTwice));
  configure("first", "mapexclude: [SHOP.T]\n" + all);
  EXPECT_THAT(run_once("first"), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
  EXPECT_EQ(fixture.value("select count(*) from u"), "2");
}

TEST_P(SharedTable, TwoGroupsAreMergedOnlyAtOnePlace) {
  const std::string map_u = "  - {source: SHOP.U, target: t}\n";
  configure("first", map_of("SHOP.T"));
  configure("second", "maps:\n" + map_u);
  configure("both", map_of("SHOP.T") + map_u + "  - {source: SHOP.T, history: h}\n");
  fixture.commit(1, {insert(t, {1, "a", "b"}), insert(u, {2, "a", "b"})});
  ASSERT_THAT(run_once("first"), succeeds());
  fixture.commit(2, {insert(t, {3, "a", "b"}), insert(u, {4, "a", "b"})});
  ASSERT_THAT(run_once("second"), succeeds());
  ASSERT_THAT(call("takeover", "both", {"first", "--yes"}), succeeds());
  EXPECT_THAT(call("takeover", "both", {"second", "--yes"}), fails(errors::kTakeoverRefused));

  configure("both", map_of("SHOP.T") + "  - {source: SHOP.T, history: h}\n");
  const Outcome outcome = run_once("both");
  EXPECT_THAT(outcome, succeeds({"SHOP.T to h is new"}));
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("SHOP.T to t is new")));
  ASSERT_THAT(call("takeover", "both", {"second", "--yes"}), fails(errors::kNotFound));
  configure("both", map_of("SHOP.T") + map_u);
  ASSERT_THAT(call("takeover", "both", {"second", "--yes"}), succeeds());
  EXPECT_THAT(run_once("both"), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4"}));
  EXPECT_EQ(fixture.rows("select group_name from " + fixture.own_table("checkpoint")), Lines{"both"});
}

TEST_P(SharedTable, AnEmptiedTableIsFilledAgainUnderANewName) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  configure("second", map_of("SHOP.T"));
  ASSERT_THAT(run_once("first"), succeeds());
  fixture.db.exec("delete from t");
  ASSERT_THAT(fixture.follow(run_once("second"), "forget", "--yes"), succeeds());
  EXPECT_THAT(run_once("second"), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(SharedTable, ASourceThatMovesIntoAContainerCanStillBeTruncated) {
  const trail::TableDef contained = keyed_table("PDB.SHOP.T", {"A", "B"});
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  ASSERT_THAT(run_once("first"), succeeds());
  fixture.commit(2, {truncate(contained)});
  ASSERT_THAT(fixture.follow(run_once("first"), "forget", "--yes"), succeeds());
  EXPECT_THAT(run_once("first"), succeeds());
  EXPECT_EQ(ids(), Lines{});
}

TEST_P(SharedTable, ANewGroupDoesNotReplayWhatAnotherWroteBeforeItLostTheMap) {
  fixture.commit(1, {insert(t, {1, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  ASSERT_THAT(run_once("first"), succeeds());
  configure("first", map_of("SHOP.OTHER"));
  ASSERT_THAT(run_once("first"), succeeds());
  configure("second", map_of("SHOP.T"));
  EXPECT_THAT(run_once("second"), fails(errors::kWrittenTwice));
  fixture.db.exec("delete from t");
  EXPECT_THAT(run_once("second"), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(SharedTable, ATruncateLeavesTheRowsOfTheGroupsEarlierMap) {
  fixture.commit(1, {insert(u, {2, "a", "b"})});
  configure("first", map_of("SHOP.U"));
  ASSERT_THAT(run_once("first"), succeeds());
  configure("first", map_of("SHOP.T"));
  fixture.commit(2, {truncate(t)});
  const Outcome refusal = run_once("first");
  EXPECT_THAT(refusal, fails(errors::kRowsOfOtherGroup, {"SHOP.U"}));
  ASSERT_THAT(fixture.follow(refusal, "forget", "--yes"), succeeds());
  EXPECT_THAT(run_once("first"), succeeds());
}

TEST_P(SharedTable, AFilterDoesNotTakeAnotherSourcesRowForItsOwn) {
  fixture.commit(1, {insert(t, {1, "a", "x"}), insert(u, {1, "r", "hidden"})});
  fixture.commit(2, {erase(u, {1, kAbsent, kAbsent})});
  configure("first", map_of("SHOP.T", ", where: \"B = 'x'\"") +
                         "  - {source: SHOP.U, target: t, where: \"B = 'x'\"}\n");
  EXPECT_THAT(run_once("first"), fails(errors::kNeedsOldValues));
  EXPECT_EQ(ids(), Lines{"1"});
}

class SharedOnPostgreSql : public SharedTable {};
INSTANTIATE_TEST_SUITE_P(On, SharedOnPostgreSql, testing::Values(Engine::PostgreSql),
                         testing::PrintToStringParamName());

TEST_P(SharedOnPostgreSql, ATruncateLeavesRowsThatCameThroughAPartitionOrAView) {
  fixture.db.exec(
      "drop table t; create table t (id int, a text, b text) partition by list (id); create table part "
      "partition of t default; create view seen as select * from t");
  const trail::TableDef v = keyed_table("SHOP.V", {"A", "B"});
  fixture.commit(1, {insert(u, {2, "a", "b"}), insert(v, {3, "a", "b"})});
  fixture.commit(2, {truncate(t)});
  configure("first", map_of("SHOP.T"));
  configure("second", "maps: [{source: SHOP.U, target: part}, {source: SHOP.V, target: seen}]\n");
  ASSERT_THAT(run_once("second"), succeeds());
  for (int alias = 0; alias < 2; ++alias) {
    const Outcome refusal = run_once("first");
    EXPECT_THAT(refusal, fails(errors::kRowsOfOtherGroup, {"group second"}));
    EXPECT_EQ(ids(), (Lines{"2", "3"}));
    ASSERT_THAT(fixture.follow(refusal, "forget", "--yes"), succeeds());
  }
  EXPECT_THAT(run_once("first"), succeeds());
}

class SharedSnapshots : public SharedTable {
 protected:
  SharedSnapshots() { fixture.writer({.extended = true}); }
  void snapshot(uint64_t csn, const trail::TableDef& table, int id) {
    fixture.writer().begin_snapshot(std::to_string(csn), "snapshot",
                                    at("2026-01-01") + std::chrono::seconds(csn));
    fixture.add({Layout::Load, &table});
    fixture.add(insert(table, {id, "a", "b"}));
    fixture.writer().commit();
    fixture.writer().flush();
  }
};

TEST_P(SharedSnapshots, ANewOneLeavesAnotherGroupsRows) {
  snapshot(1, t, 1);
  fixture.commit(2, {insert(u, {2, "a", "b"})});
  configure("first", map_of("SHOP.T"));
  configure("second", map_of("SHOP.U"));
  ASSERT_THAT(run_once("first"), succeeds());
  ASSERT_THAT(run_once("second"), succeeds());
  snapshot(3, t, 3);
  for (const char* setting : {"", ", existing_rows: replace"}) {
    configure("first", map_of("SHOP.T", setting));
    const Outcome refusal = run_once("first");
    EXPECT_THAT(refusal, fails(errors::kRowsOfOtherGroup, {"group second"}));
    EXPECT_THAT(refusal.err, testing::Not(testing::HasSubstr("trailkeep skip")));
  }
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(SharedSnapshots, RowsThatWereKeptOutliveATruncate) {
  fixture.db.exec("insert into t values (9, 'mine', 'mine')");
  snapshot(1, t, 1);
  fixture.commit(2, {truncate(t)});
  configure("first", map_of("SHOP.T", ", existing_rows: keep"));
  EXPECT_THAT(run_once("first"), fails(errors::kRowsOfOtherGroup));
  EXPECT_EQ(ids(), (Lines{"1", "9"}));
}

TEST_P(SharedSnapshots, LoadsOfFormat1AreMigrated) {
  const auto as_format_1 = [&](const std::string& ending) {
    const std::string table = GetParam() == Engine::PostgreSql ? "public.t"
                              : GetParam() == Engine::MySql    ? fixture.db.name() + ".t"
                                                               : "t";
    fixture.db.exec(fmt::format(
        "drop table {}; update {} set format = 1, split_at = ''; update {} set detail = 'SHOP.T into {}{}' "
        "where action = 'load'",
        fixture.own_table("bindings"), fixture.own_table("maps"), fixture.own_table("audit"), table, ending));
    // As a kill would leave it.
    for (const char* column : {"trail_end_rba", "trail_end_seqno", "origin"})
      fixture.db.exec(fmt::format("alter table {} drop column {}", fixture.own_table("maps"), column));
  };
  configure("first", map_of("SHOP.T"));
  snapshot(1, t, 1);
  ASSERT_THAT(run_once("first"), succeeds());
  as_format_1("");
  snapshot(2, t, 2);
  EXPECT_THAT(call("check", "first"), succeeds());
  EXPECT_THAT(run_once("first"), succeeds({"replacing the rows"}));
  as_format_1(", beside its rows");
  snapshot(3, t, 3);
  EXPECT_THAT(run_once("first"), fails(errors::kRowsUnknown));
  EXPECT_EQ(ids(), Lines{"2"});
}

RUN_ON_EACH_ENGINE(SharedTable);
RUN_ON_EACH_ENGINE(SharedSnapshots);

}  // namespace
}  // namespace trailkeep::test
