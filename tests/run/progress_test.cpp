#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

namespace fs = std::filesystem;

// Where a group continues, when its trail or its state is not as it left them.
class Resuming : public OnEachEngine {
 protected:
  Resuming() {
    fixture.db.exec("create table log (id int)");
    fixture.yaml("maps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n");
  }
  void commit_row(int id) { fixture.commit(static_cast<uint64_t>(id), {insert(t, {id})}); }
  Lines ids() const { return fixture.rows("select id from log order by id"); }
  void cut_last_record_short(uint32_t seqno) {
    fixture.close_trail();
    fs::resize_file(fixture.trail_file(seqno), fs::file_size(fixture.trail_file(seqno)) - 20);
  }

  const trail::TableDef t = keyed_table("SHOP.T", {});
};
RUN_ON_EACH_ENGINE(Resuming);

TEST_P(Resuming, TwoTransactionsThatShareACsnAreEachAppliedOnce) {
  fixture.commit(7, {insert(t, {1})}, {}, "first");
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.close_trail();
  fixture.writer().add_restart_record(trail::Restart::AfterCrash);
  fixture.commit(7, {insert(t, {1})}, {}, "first");
  ASSERT_THAT(fixture.run(), succeeds({"repeated 1"}));
  fixture.commit(7, {insert(t, {2})}, {}, "second");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(Resuming, ARepeatMayFollowANewTransactionOfItsCsn) {
  fixture.commit(5, {insert(t, {1})}, {}, "a");
  fixture.close_trail();
  fixture.writer().add_restart_record(trail::Restart::AfterCrash);
  fixture.commit(5, {insert(t, {2})}, {}, "b");
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(5, {insert(t, {1})}, {}, "a");
  fixture.commit(6, {insert(t, {3})});
  ASSERT_THAT(fixture.run(), succeeds({"repeated 1"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3"}));
}

TEST_P(Resuming, CheckFindsWhatWouldStopTheStart) {
  commit_row(1);
  fixture.close_trail();
  commit_row(2);
  fixture.close_trail();
  ASSERT_THAT(fixture.run(), succeeds());
  commit_row(3);
  ASSERT_THAT(fixture.call({"check"}), succeeds());

  fs::rename(fixture.trail_file(1), fixture.folder / "kept");
  EXPECT_THAT(fixture.run(), fails(errors::kTrailMissing));
  EXPECT_THAT(fixture.call({"check"}), finds(errors::kTrailMissing, {fixture.trail_file(1)}));
  fs::rename(fixture.folder / "kept", fixture.trail_file(1));

  fixture.db.exec("delete from " + fixture.own_table("checkpoint"));
  EXPECT_THAT(fixture.call({"check"}), finds(errors::kNoCheckpoint));
  fs::remove_all(fixture.folder / "state");
  fixture.folder.write("state", "");
  EXPECT_THAT(fixture.call({"check"}), finds(errors::kFileAccess));
}

TEST_P(Resuming, ATransactionThatACrashLeftOpenIsDropped) {
  fixture.commit(1, {insert(t, {9})});
  fixture.begin(2);
  fixture.add(insert(t, {1}));
  fixture.add(insert(t, {2}));
  fixture.writer().abandon();
  fixture.close_trail();
  fixture.writer().add_restart_record(trail::Restart::AfterCrash);
  fixture.commit(2, {insert(t, {1}), insert(t, {2}), insert(t, {3})});
  fixture.commit(3, {insert(t, {8})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "8", "9"}));
  EXPECT_THAT(fixture.rows("select detail from " + fixture.own_table("audit") + " where action = 'dropped'"),
              testing::ElementsAre(testing::EndsWith("CSN 2")));
}

TEST_P(Resuming, HalfARecordWaitsThenGoesOnAfterARestart) {
  commit_row(1);
  commit_row(2);
  cut_last_record_short(0);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
  fixture.writer().add_restart_record(trail::Restart::AfterCrash);
  commit_row(2);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(Resuming, HalfARecordBeforeAFileWithNoRestartStops) {
  commit_row(1);
  commit_row(2);
  cut_last_record_short(0);
  commit_row(3);
  EXPECT_THAT(fixture.run(), fails(errors::kTrailDamaged, {fixture.trail_file(0), fixture.trail_file(1)}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, OfAReplacedFileOnlyTheNewTransactionsAreApplied) {
  fixture.writer({.first_seqno = 7, .created = at("2026-01-01")});
  for (const int id : {1, 2, 3}) commit_row(id);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.close_trail();
  fs::remove(fixture.trail_file(7));
  fixture.writer({.first_seqno = 7, .created = at("2026-01-02")});
  for (const int id : {2, 3, 4, 5}) commit_row(id);
  ASSERT_THAT(fixture.run(), succeeds({"replaced", "repeated 2"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4", "5"}));
}

TEST_P(Resuming, ATransactionIsDiscardedBelowTheCheckpointOfAReplacedFile) {
  fixture.db.exec("create table replica (id int primary key)");
  fixture.yaml("maps:\n  - {source: SHOP.T, target: replica, reperror: {default: transdiscard}}\n");
  fixture.writer({.created = at("2026-01-01")});
  for (const int id : {1, 2, 3}) commit_row(id);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.close_trail();
  fs::remove(fixture.trail_file(0));
  fixture.writer({.created = at("2026-01-02")});
  fixture.commit(4, {insert(t, {4}), insert(t, {1})});
  commit_row(5);
  ASSERT_THAT(fixture.run(), succeeds({"replaced"}));
  EXPECT_EQ(fixture.rows("select id from replica order by id"), (Lines{"1", "2", "3", "5"}));
}

TEST_P(Resuming, AReplacedFilesRowWithNoCsnStopsEveryRun) {
  for (const char* created : {"2026-01-01", "2026-01-02"}) {
    fixture.close_trail();
    fs::remove(fixture.trail_file(0));
    fixture.writer({.created = at(created)});
    commit_row(1);
    fixture.writer().begin("", "", at("2026-01-01"));
    fixture.add(insert(t, {2}));
    fixture.writer().commit();
    commit_row(3);
    fixture.run();
  }
  EXPECT_THAT(fixture.run(), fails(errors::kRepeatUnknown));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3"}));
}

TEST_P(Resuming, AFileThatIsCutInsideATransactionStops) {
  commit_row(1);
  fixture.begin(2);
  fixture.add(insert(t, {2}));
  fixture.writer().abandon();
  fixture.writer().roll_over();
  commit_row(9);
  EXPECT_THAT(fixture.run(),
              fails(errors::kTrailDamaged, {"CSN 2", fixture.trail_file(0), fixture.trail_file(1)}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, ATransactionThatHasLostItsEndWithinAFileStops) {
  commit_row(1);
  fixture.begin(2, {}, "first");
  fixture.add(insert(t, {2}));
  fixture.writer().abandon();
  fixture.commit(2, {insert(t, {3})}, {}, "second");
  EXPECT_THAT(fixture.run(), fails(errors::kTrailDamaged, {"CSN 2 has no end"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, MissingFilesAreNamed) {
  EXPECT_THAT(fixture.run(), fails(errors::kTrailMissing, {fixture.trail_prefix()}));
  fixture.writer({.first_seqno = 7});
  commit_row(1);
  ASSERT_THAT(fixture.run(), succeeds());
  for (const int id : {2, 3, 4}) {
    fixture.writer().roll_over();
    commit_row(id);
  }
  fs::remove(fixture.trail_file(7));
  fs::remove(fixture.trail_file(8));
  EXPECT_THAT(fixture.run(), fails(errors::kTrailMissing, {"tr000000007", "tr000000008"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, AFallingCsnStops) {
  commit_row(5);
  fixture.begin(4);
  for (const int id : {1, 2}) fixture.add(insert(t, {id}));
  fixture.writer().roll_over();
  fixture.writer().commit();
  fixture.close_trail();
  EXPECT_THAT(fixture.run(), fails(errors::kCsnFalls, {"CSN falls from 5 to 4"}));
  EXPECT_EQ(ids(), Lines{"5"});
}

TEST_P(Resuming, ARepeatThatCommittedLaterStops) {
  commit_row(5);
  fixture.writer().roll_over();
  fixture.commit(4, {insert(t, {4})}, at("2027-01-01"));
  EXPECT_THAT(fixture.run(), fails(errors::kCsnFalls, {"committed later"}));
  EXPECT_EQ(ids(), Lines{"5"});
}

TEST_P(Resuming, TheTargetIsRightAndTheFileIsACopy) {
  commit_row(1);
  ASSERT_THAT(fixture.run(), succeeds());
  const std::string stale = contents_of(fixture.folder / "state/g.checkpoint");
  commit_row(2);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.folder.write("state/g.checkpoint", stale);
  ASSERT_THAT(fixture.run(), succeeds({"read 0 changes"}));
  EXPECT_NE(contents_of(fixture.folder / "state/g.checkpoint"), stale);

  fixture.db.exec("delete from " + fixture.own_table("checkpoint"));
  EXPECT_THAT(fixture.run(), fails(errors::kNoCheckpoint, {"group g", "trailkeep alter"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(Resuming, AStartCsnHoldsUntilItIsReached) {
  commit_row(1);
  ASSERT_THAT(fixture.call({"run"}, {"--once", "--aftercsn", "3"}), succeeds({"before start 1"}));
  for (const int id : {2, 3, 4}) commit_row(id);
  ASSERT_THAT(fixture.run(), succeeds({"before start 2"}));
  for (const int id : {5, 6}) commit_row(id);
  ASSERT_THAT(fixture.call({"run"}, {"--once", "--atcsn", "6"}), succeeds());
  EXPECT_EQ(ids(), (Lines{"4", "6"}));
  EXPECT_EQ(fixture.rows("select detail from " + fixture.own_table("audit") +
                         " where action = 'start' order by done_at"),
            (Lines{"after CSN 3", "at CSN 6"}));
}

TEST_P(Resuming, ANewStartCsnReplacesAMistypedOne) {
  for (const int id : {1, 2}) commit_row(id);
  ASSERT_THAT(fixture.call({"run"}, {"--once", "--aftercsn", "1000"}), succeeds());
  ASSERT_THAT(fixture.run(), succeeds({"to start after CSN 1000"}));
  commit_row(3);
  ASSERT_THAT(fixture.call({"run"}, {"--once", "--aftercsn", "1"}), succeeds({"past CSN 1 already"}));
  EXPECT_EQ(ids(), Lines{"3"});
}

TEST_P(Resuming, ATrailMayMoveButAnotherIsNotTakenForIt) {
  const auto run_on = [&](const std::string& folder) {
    fixture.close_trail();
    fs::rename(fixture.folder / "dirdat", fixture.folder / folder);
    return run_trailkeep({"run", fixture.group_file(), "--once", "--trail", fixture.folder / (folder + "/tr"),
                          "--target", fixture.db.url()});
  };
  commit_row(5);
  ASSERT_THAT(fixture.run(), succeeds());
  commit_row(6);
  ASSERT_THAT(run_on("moved"), succeeds({"inserts 1"}));
  commit_row(1);
  EXPECT_THAT(run_on("other"), fails(errors::kOtherTrail, {"moved/tr"}));
}

TEST_P(Resuming, AnEndTimeAndADelayHoldTransactionsBack) {
  fixture.commit(1, {insert(t, {1})}, at("2020-01-01 10:00:00"));
  fixture.commit(2, {insert(t, {2})}, at("2020-01-01 12:00:00"));
  fixture.commit(3, {insert(t, {3})}, real_clock().now());
  fixture.prm("END 2020-01-01 11:00\nINSERTALLRECORDS\nMAP SHOP.T, TARGET log;");
  ASSERT_THAT(fixture.call({"run"}), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
  fixture.prm("DEFERAPPLYINTERVAL 1 HOUR\nINSERTALLRECORDS\nMAP SHOP.T, TARGET log;");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

}  // namespace
}  // namespace trailkeep::test
