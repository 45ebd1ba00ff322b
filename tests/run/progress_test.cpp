#include <filesystem>

#include "site/site.h"

namespace trailkeep::test {
namespace {

namespace fs = std::filesystem;

// Where a group continues, when its trail or its state is not as it left them.
class Resuming : public OnEachEngine {
 protected:
  Resuming() {
    site.db.exec("create table log (id int)");
    site.yaml("maps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n");
  }
  void commit_row(int id) { site.commit(static_cast<uint64_t>(id), {insert(t, {id})}); }
  Lines ids() const { return site.rows("select id from log order by id"); }
  void cut_last_record_short(uint32_t seqno) {
    site.close_trail();
    fs::resize_file(site.trail_file(seqno), fs::file_size(site.trail_file(seqno)) - 20);
  }

  const trail::TableDef t = keyed_table("SHOP.T", {});
};
RUN_ON_EACH_ENGINE(Resuming);

TEST_P(Resuming, TwoTransactionsThatShareACsnAreEachAppliedOnce) {
  site.commit(7, {insert(t, {1})}, {}, "first");
  ASSERT_THAT(site.run(), succeeds());
  site.close_trail();
  site.writer().add_restart_record(true);
  site.commit(7, {insert(t, {1})}, {}, "first");
  ASSERT_THAT(site.run(), succeeds({"repeated 1"}));
  site.commit(7, {insert(t, {2})}, {}, "second");
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(Resuming, ARepeatMayFollowANewTransactionOfItsCsn) {
  site.commit(5, {insert(t, {1})}, {}, "a");
  site.close_trail();
  site.writer().add_restart_record(true);
  site.commit(5, {insert(t, {2})}, {}, "b");
  ASSERT_THAT(site.run(), succeeds());
  site.commit(5, {insert(t, {1})}, {}, "a");
  site.commit(6, {insert(t, {3})});
  ASSERT_THAT(site.run(), succeeds({"repeated 1"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3"}));
}

TEST_P(Resuming, CheckFindsWhatWouldStopTheStart) {
  commit_row(1);
  site.close_trail();
  commit_row(2);
  site.close_trail();
  ASSERT_THAT(site.run(), succeeds());
  commit_row(3);
  ASSERT_THAT(site.call({"check"}), succeeds());

  fs::rename(site.trail_file(1), site.folder / "kept");
  EXPECT_THAT(site.run(), exits(66));
  EXPECT_THAT(site.call({"check"}), exits(78, {site.trail_file(1)}));
  fs::rename(site.folder / "kept", site.trail_file(1));

  site.db.exec("delete from " + site.own_table("checkpoint"));
  EXPECT_THAT(site.call({"check"}), exits(78, {"the target has no checkpoint"}));
  fs::remove_all(site.folder / "state");
  site.folder.write("state", "");
  EXPECT_THAT(site.call({"check"}), exits(78, {"is no folder"}));
}

TEST_P(Resuming, ATransactionThatACrashLeftOpenIsDropped) {
  site.commit(1, {insert(t, {9})});
  site.begin(2);
  site.add(insert(t, {1}));
  site.add(insert(t, {2}));
  site.writer().abandon();
  site.close_trail();
  site.writer().add_restart_record(true);
  site.commit(2, {insert(t, {1}), insert(t, {2}), insert(t, {3})});
  site.commit(3, {insert(t, {8})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "8", "9"}));
  EXPECT_THAT(site.rows("select detail from " + site.own_table("audit") + " where action = 'dropped'"),
              testing::ElementsAre(testing::EndsWith("CSN 2")));
}

TEST_P(Resuming, HalfARecordWaitsThenGoesOnAfterARestart) {
  commit_row(1);
  commit_row(2);
  cut_last_record_short(0);
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
  site.writer().add_restart_record(true);
  commit_row(2);
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(Resuming, HalfARecordBeforeAFileWithNoRestartStops) {
  commit_row(1);
  commit_row(2);
  cut_last_record_short(0);
  commit_row(3);
  EXPECT_THAT(site.run(), exits(65, {site.trail_file(0), site.trail_file(1)}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, OfAReplacedFileOnlyTheNewTransactionsAreApplied) {
  site.writer({.first_seqno = 7, .created = at("2026-01-01")});
  for (const int id : {1, 2, 3}) commit_row(id);
  ASSERT_THAT(site.run(), succeeds());
  site.close_trail();
  fs::remove(site.trail_file(7));
  site.writer({.first_seqno = 7, .created = at("2026-01-02")});
  for (const int id : {2, 3, 4, 5}) commit_row(id);
  ASSERT_THAT(site.run(), succeeds({"replaced", "repeated 2"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4", "5"}));
}

TEST_P(Resuming, ATransactionIsDiscardedBelowTheCheckpointOfAReplacedFile) {
  site.db.exec("create table replica (id int primary key)");
  site.yaml("maps:\n  - {source: SHOP.T, target: replica, reperror: {default: transdiscard}}\n");
  site.writer({.created = at("2026-01-01")});
  for (const int id : {1, 2, 3}) commit_row(id);
  ASSERT_THAT(site.run(), succeeds());
  site.close_trail();
  fs::remove(site.trail_file(0));
  site.writer({.created = at("2026-01-02")});
  site.commit(4, {insert(t, {4}), insert(t, {1})});
  commit_row(5);
  ASSERT_THAT(site.run(), succeeds({"replaced"}));
  EXPECT_EQ(site.rows("select id from replica order by id"), (Lines{"1", "2", "3", "5"}));
}

TEST_P(Resuming, AReplacedFilesRowWithNoCsnStopsEveryRun) {
  for (const char* created : {"2026-01-01", "2026-01-02"}) {
    site.close_trail();
    fs::remove(site.trail_file(0));
    site.writer({.created = at(created)});
    commit_row(1);
    site.writer().begin("", "", at("2026-01-01"));
    site.add(insert(t, {2}));
    site.writer().commit();
    commit_row(3);
    site.run();
  }
  EXPECT_THAT(site.run(), exits(65, {"replaced", "no CSN"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3"}));
}

TEST_P(Resuming, AFileThatIsCutInsideATransactionStops) {
  commit_row(1);
  site.begin(2);
  site.add(insert(t, {2}));
  site.writer().abandon();
  site.writer().roll_over();
  commit_row(9);
  EXPECT_THAT(site.run(), exits(65, {"CSN 2 has no end", site.trail_file(0), site.trail_file(1)}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, ATransactionThatHasLostItsEndWithinAFileStops) {
  commit_row(1);
  site.begin(2, {}, "first");
  site.add(insert(t, {2}));
  site.writer().abandon();
  site.commit(2, {insert(t, {3})}, {}, "second");
  EXPECT_THAT(site.run(), exits(65, {"CSN 2 has no end"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, MissingFilesAreNamed) {
  EXPECT_THAT(site.run(), exits(66, {site.trail_prefix()}));
  site.writer({.first_seqno = 7});
  commit_row(1);
  ASSERT_THAT(site.run(), succeeds());
  for (const int id : {2, 3, 4}) {
    site.writer().roll_over();
    commit_row(id);
  }
  fs::remove(site.trail_file(7));
  fs::remove(site.trail_file(8));
  EXPECT_THAT(site.run(), exits(66, {"tr000000007", "tr000000008"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(Resuming, AFallingCsnStops) {
  commit_row(5);
  site.begin(4);
  for (const int id : {1, 2}) site.add(insert(t, {id}));
  site.writer().roll_over();
  site.writer().commit();
  site.close_trail();
  EXPECT_THAT(site.run(), exits(65, {"CSN falls from 5 to 4"}));
  EXPECT_EQ(ids(), Lines{"5"});
}

TEST_P(Resuming, ARepeatThatCommittedLaterStops) {
  commit_row(5);
  site.writer().roll_over();
  site.commit(4, {insert(t, {4})}, at("2027-01-01"));
  EXPECT_THAT(site.run(), exits(65, {"committed later"}));
  EXPECT_EQ(ids(), Lines{"5"});
}

TEST_P(Resuming, TheTargetIsRightAndTheFileIsACopy) {
  commit_row(1);
  ASSERT_THAT(site.run(), succeeds());
  const std::string stale = contents_of(site.folder / "state/g.checkpoint");
  commit_row(2);
  ASSERT_THAT(site.run(), succeeds());
  site.folder.write("state/g.checkpoint", stale);
  ASSERT_THAT(site.run(), succeeds({"read 0 changes"}));
  EXPECT_NE(contents_of(site.folder / "state/g.checkpoint"), stale);

  site.db.exec("delete from " + site.own_table("checkpoint"));
  EXPECT_THAT(site.run(), exits(65, {"no checkpoint for group g", "trailkeep alter"}));
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

TEST_P(Resuming, AStartCsnHoldsUntilItIsReached) {
  commit_row(1);
  ASSERT_THAT(site.call({"run"}, {"--once", "--aftercsn", "3"}), succeeds({"before start 1"}));
  for (const int id : {2, 3, 4}) commit_row(id);
  ASSERT_THAT(site.run(), succeeds({"before start 2"}));
  for (const int id : {5, 6}) commit_row(id);
  ASSERT_THAT(site.call({"run"}, {"--once", "--atcsn", "6"}), succeeds());
  EXPECT_EQ(ids(), (Lines{"4", "6"}));
  EXPECT_EQ(
      site.rows("select detail from " + site.own_table("audit") + " where action = 'start' order by done_at"),
      (Lines{"after CSN 3", "at CSN 6"}));
}

TEST_P(Resuming, ANewStartCsnReplacesAMistypedOne) {
  for (const int id : {1, 2}) commit_row(id);
  ASSERT_THAT(site.call({"run"}, {"--once", "--aftercsn", "1000"}), succeeds());
  ASSERT_THAT(site.run(), succeeds({"to start after CSN 1000"}));
  commit_row(3);
  ASSERT_THAT(site.call({"run"}, {"--once", "--aftercsn", "1"}), succeeds({"past CSN 1 already"}));
  EXPECT_EQ(ids(), Lines{"3"});
}

TEST_P(Resuming, ATrailMayMoveButAnotherIsNotTakenForIt) {
  const auto run_on = [&](const std::string& folder) {
    site.close_trail();
    fs::rename(site.folder / "dirdat", site.folder / folder);
    return run_trailkeep({"run", site.group_file(), "--once", "--trail", site.folder / (folder + "/tr"),
                          "--target", site.db.url()});
  };
  commit_row(5);
  ASSERT_THAT(site.run(), succeeds());
  commit_row(6);
  ASSERT_THAT(run_on("moved"), succeeds({"inserts 1"}));
  commit_row(1);
  EXPECT_THAT(run_on("other"), exits(65, {"the checkpoint is in the trail", "moved/tr"}));
}

TEST_P(Resuming, AnEndTimeAndADelayHoldTransactionsBack) {
  site.commit(1, {insert(t, {1})}, at("2020-01-01 10:00:00"));
  site.commit(2, {insert(t, {2})}, at("2020-01-01 12:00:00"));
  site.commit(3, {insert(t, {3})}, real_clock().now());
  site.prm("END 2020-01-01 11:00\nINSERTALLRECORDS\nMAP SHOP.T, TARGET log;");
  ASSERT_THAT(site.call({"run"}), succeeds());
  EXPECT_EQ(ids(), Lines{"1"});
  site.prm("DEFERAPPLYINTERVAL 1 HOUR\nINSERTALLRECORDS\nMAP SHOP.T, TARGET log;");
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "2"}));
}

}  // namespace
}  // namespace trailkeep::test
