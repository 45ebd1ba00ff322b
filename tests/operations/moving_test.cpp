#include <fstream>

#include "repairing.h"

namespace trailkeep::test {
namespace {

namespace fs = std::filesystem;

class Moving : public testing::Test {
 protected:
  Moving() { map_to_log(fixture); }
  Fixture fixture{Engine::Sqlite};
};

TEST_F(Moving, APlaceInsideARecordOrTransactionIsRefusedWithTheNearestStarts) {
  commit_ids(fixture, 1, 1);
  const uint64_t second = trail_size(fixture);
  fixture.commit(2, {insert(kItems, {2, "a"}), insert(kItems, {3, "a"})});
  const uint64_t third = trail_size(fixture);
  commit_ids(fixture, 4, 4);
  const std::string dump = run_trailkeep({"dump", fixture.trail_file(0), "--json"}).out;
  const size_t line = dump.rfind('\n', dump.find(R"("ID":"3")")) + 1;
  const uint64_t middle = std::stoull(json_at(dump.substr(line, dump.find('\n', line) - line), "/rba"));

  const std::string starts = fmt::format("RBA {} before it and RBA {} after it", second, third);
  EXPECT_THAT(alter_to(fixture, 0, second + 1), exits(65, {"inside a record", starts}));
  EXPECT_THAT(alter_to(fixture, 0, middle), exits(65, {"inside a transaction", starts}));
  EXPECT_THAT(alter_to(fixture, 0, 1'000'000), exits(65, {"past the end"}));
  EXPECT_THAT(alter_to(fixture, 7, 0), fails(errors::kTrailMissing));
  EXPECT_THAT(fixture.call({"alter"}, {"--extrba", "0"}), fails(errors::kUsage));
  EXPECT_THAT(fixture.call({"skip"}, {"--yes"}), fails(errors::kUsage));
  ASSERT_THAT(alter_to(fixture, 0, third), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), Lines{"4"});
}

TEST_F(Moving, ACsnOrTimeMovesEitherWayAndMayLieAhead) {
  commit_ids(fixture, 1, 5);
  const std::vector<std::pair<Lines, Lines>> moves = {{{"--atcsn", "4"}, {"4", "5"}},
                                                      {{"--aftercsn", "2"}, {"3", "4", "5"}},
                                                      {{"--begin", "2026-01-01 01:00:05+01:00"}, {"5"}},
                                                      {{"--atcsn", "7"}, {}}};
  for (auto [options, expected] : moves) {
    fixture.db.exec("delete from log");
    options.emplace_back("--yes");
    ASSERT_THAT(fixture.call({"alter"}, options), succeeds());
    ASSERT_THAT(fixture.run(), succeeds());
    EXPECT_EQ(logged_ids(fixture), expected) << options[0];
  }
  EXPECT_THAT(fixture.call({"info"}), succeeds({"Start Point          at CSN 7"}));
  EXPECT_EQ(info_at(fixture, "/start_at_csn"), "7");
  commit_ids(fixture, 6, 7);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), Lines{"7"});
}

TEST_F(Moving, ARestartedWriterBringsBackNeitherWhatWasSkippedNorWhatLiesBeforeARewind) {
  commit_ids(fixture, 1, 1);
  ASSERT_THAT(fixture.run(), succeeds());
  commit_ids(fixture, 2, 2);
  ASSERT_THAT(alter_to(fixture, 0, trail_size(fixture)), succeeds({"Never to be applied: 1 transaction"}));
  fixture.close_trail();
  commit_ids(fixture, 1, 3);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "3"}));

  ASSERT_THAT(alter_to(fixture, 1, 0), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "3", "3"}));
}

TEST_F(Moving, AFallingCsnCanBeTakenAsNewOrAsARepeat) {
  commit_ids(fixture, 5, 5);
  commit_ids(fixture, 4, 6);
  ASSERT_THAT(type_command(fixture.run(), "if it has been applied"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"5", "6"}));

  commit_ids(fixture, 1, 2);
  ASSERT_THAT(type_command(fixture.run(), "if what follows is new"), succeeds({"taken as new"}));
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "2", "5", "6"}));
}

TEST_F(Moving, MissingFilesAreNamedAndGivenUpAtTheNextWholeTransaction) {
  commit_ids(fixture, 1, 1);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.writer().roll_over();
  fixture.begin(2);
  fixture.add(insert(kItems, {2, "a"}));
  fixture.add(insert(kItems, {2, "b"}));
  fixture.writer().roll_over();
  fixture.add(insert(kItems, {2, "c"}));
  fixture.writer().commit();
  commit_ids(fixture, 3, 3);
  EXPECT_EQ(info_at(fixture, "/oldest_file_needed"), fixture.trail_file(0));
  fs::remove(fixture.trail_file(0));
  fs::remove(fixture.trail_file(1));
  EXPECT_THAT(fixture.call({"info"}),
              succeeds({"Oldest File Needed   " + fixture.trail_file(0) + " (MISSING)"}));

  const Outcome abend = fixture.run();
  ASSERT_THAT(abend, fails(errors::kTrailMissing, {fixture.trail_file(0), fixture.trail_file(1)}));
  EXPECT_THAT(type_command(abend, "see it:", ""), succeeds({"SHOP.T"}));
  ASSERT_THAT(type_command(abend, "or give up"), succeeds({"is given up"}));
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "3"}));
}

TEST_F(Moving, OfATruncatedOrDamagedFileOnlyWhatCannotBeReadIsGivenUp) {
  commit_ids(fixture, 1, 1);
  const uint64_t cut = trail_size(fixture);
  commit_ids(fixture, 2, 2);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.close_trail();
  commit_ids(fixture, 2, 3);
  const uint64_t damage = trail_size(fixture, 1);
  commit_ids(fixture, 4, 5);
  fixture.close_trail();
  fs::resize_file(fixture.trail_file(0), cut);
  std::fstream(fixture.trail_file(1), std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(damage))
      << "????";

  const Outcome truncated = fixture.run();
  ASSERT_THAT(truncated, fails(errors::kTrailDamaged));
  ASSERT_THAT(type_command(truncated, "or give up"), succeeds());
  const Outcome damaged = fixture.run();
  EXPECT_THAT(last_line(damaged), HasSubstr(fmt::format("dump {} --pos {}", fixture.trail_file(1), damage)));
  ASSERT_THAT(type_command(damaged, "or give up"), succeeds());
  commit_ids(fixture, 6, 6);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "2", "3", "5", "6"}));
}

TEST_F(Moving, DamageInsideATransactionIsPassedOnlyOnceAPersonHasAcceptedIt) {
  const auto damage = [&](uint64_t rba) {
    std::fstream(fixture.trail_file(0), std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(rba))
        << "????";
  };
  commit_ids(fixture, 1, 1);
  fixture.commit(2, {insert(kItems, {20, "a"}), insert(kItems, {21, "a"})});
  damage(trail_size(fixture) - 4);
  commit_ids(fixture, 3, 3);
  ASSERT_THAT(type_command(fixture.run(), "or give up"), succeeds({"is given up", "read by the old one"}));
  ASSERT_THAT(fixture.run(), succeeds());
  const uint64_t fourth = trail_size(fixture);
  commit_ids(fixture, 4, 5);
  ASSERT_THAT(fixture.run(), succeeds());

  // In what has been applied, where it may hide a definition.
  damage(fourth);
  commit_ids(fixture, 6, 6);
  const Outcome abend = fixture.run();
  ASSERT_THAT(abend, fails(errors::kTrailDamaged, {fmt::format("RBA {}: damaged", fourth)}));
  ASSERT_THAT(type_command(abend, "or give up"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "3", "4", "5", "6"}));
}

TEST_F(Moving, ATransactionThatHasLostItsEndIsGivenUpAlone) {
  commit_ids(fixture, 1, 1);
  fixture.begin(2);
  fixture.add(insert(kItems, {2, "a"}));
  fixture.writer().abandon();
  commit_ids(fixture, 3, 3);
  ASSERT_THAT(type_command(fixture.run(), "or give up"), succeeds({"has no end"}));
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "3"}));
}

TEST_F(Moving, AnotherTrailIsTakenUpOnlyByAlter) {
  commit_ids(fixture, 1, 2);
  ASSERT_THAT(fixture.run(), succeeds());
  Fixture other(Engine::Sqlite);
  other.commit(1, {insert(kItems, {7, "a"})}, at("2026-06-01"));
  const auto on_other = [&](const std::string& verb, const std::string& option) {
    return run_trailkeep(
        {verb, fixture.group_file(), option, "--trail", other.trail_prefix(), "--target", fixture.db.url()});
  };
  const Outcome abend = on_other("run", "--once");
  ASSERT_THAT(abend, fails(errors::kOtherTrail));
  EXPECT_THAT(on_other("skip", "--csn=1"), fails(errors::kOtherTrail));
  ASSERT_THAT(type_command(abend, "or move"), succeeds({"taken as new"}));
  ASSERT_THAT(on_other("run", "--once"), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "2", "7"}));
}

TEST_F(Moving, ATrailBegunAgainIsReadFromItsLowestFile) {
  begin_trail_anew(fixture, 1, 3);
  ASSERT_THAT(fixture.run(), succeeds());
  begin_trail_anew(fixture, 11, 14);
  EXPECT_THAT(fixture.call({"info"}), succeeds({"not the file that the checkpoint is in"}));
  EXPECT_THAT(fixture.call({"skip"}, {"--csn", "13", "--yes"}), fails(errors::kTrailBegunAgain));
  const Outcome longer = fixture.run();
  ASSERT_THAT(longer, fails(errors::kTrailBegunAgain, {"--extseqno 0 --extrba 0"}));
  ASSERT_THAT(type_command(longer, "if they are new"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());

  begin_trail_anew(fixture, 21, 22);
  const Outcome shorter = fixture.run();
  ASSERT_THAT(shorter, fails(errors::kTrailMissing, {"--extseqno 0 --extrba 0"}));
  ASSERT_THAT(type_command(shorter, "if the trail was begun again"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "2", "3", "11", "12", "13", "14", "21", "22"}));
}

TEST_F(Moving, AMovePastAGapAndTheNewestFileSaysAllThatIsLost) {
  begin_trail_anew(fixture, 1, 1);
  ASSERT_THAT(fixture.run(), succeeds());
  for (int id = 2; id <= 4; ++id) {
    fixture.writer().roll_over();
    commit_ids(fixture, id, id);
  }
  fs::remove(fixture.trail_file(1));
  const Outcome moved = alter_to(fixture, 4, 0);
  ASSERT_THAT(moved, succeeds({"Never to be applied: 2 transactions", "wait for file 4", "is lost too"}));
  EXPECT_THAT(moved.out, Not(HasSubstr("trailkeep alter")));
  for (const char* verb : {"info", "lag"})
    EXPECT_THAT(fixture.call({verb}).out,
                AllOf(HasSubstr("Waits For            file 4"), Not(HasSubstr("at EOF"))));
}

TEST_F(Moving, ALostCheckpointIsRepairedByItsMessageAlone) {
  commit_ids(fixture, 1, 1);
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec("delete from " + fixture.own_table("checkpoint"));
  EXPECT_THAT(fixture.call({"info"}), succeeds({fmt::format("--extrba {}", trail_size(fixture))}));
  commit_ids(fixture, 2, 2);
  ASSERT_THAT(type_command(fixture.run(), "if only the checkpoint was lost"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(logged_ids(fixture), (Lines{"1", "2"}));
}

TEST_F(Moving, ARunningGroupIsNotMoved) {
  commit_ids(fixture, 1, 1);
  const Process daemon(fixture.command({"run"}));
  ASSERT_TRUE(log_has_rows(fixture, 1));
  EXPECT_THAT(alter_to(fixture, 0, 0), fails(errors::kGroupRunning, {"trailkeep stop"}));
}

}  // namespace
}  // namespace trailkeep::test
