// A source that is put back from a disk image, with its timeline and its slot.
#include <fmt/format.h>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class Restored : public testing::Test {
 protected:
  void SetUp() override {
    source.exec("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old')");
    fixture.db.exec("CREATE TABLE copy (id int PRIMARY KEY, v text)");
    fixture.yaml("maps:\n  - {source: public.t, target: copy}\n  - {source: public.t, history: h}\n");
    carry_over();
    copy_folder(data, fixture.folder / "image");
  }

  void copy_folder(const std::string& from, const std::string& to) const {
    server.stop();
    ASSERT_THAT(run({"sh", "-c", R"(rm -rf "$1" && cp -a "$0" "$1")", from, to}), succeeds());
    server.restart();
  }
  void restore() const { copy_folder(fixture.folder / "image", data); }
  void lengthen_log() const {
    source.exec("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 100000))");
  }
  std::string lsn() const { return source.rows("SELECT pg_current_wal_lsn()").at(0); }

  Outcome extract() const { return run_trailkeep({"extract", file, "--once"}); }
  void carry_over() const {
    ASSERT_THAT(extract(), succeeds());
    ASSERT_THAT(fixture.run(), succeeds());
  }
  void expect_in_step() const {
    source.exec("INSERT INTO t VALUES (9, 'later')");
    carry_over();
    const Lines rows = source.rows("SELECT id, v FROM t ORDER BY id");
    EXPECT_EQ(fixture.rows("SELECT id, v FROM copy ORDER BY id"), rows);
    EXPECT_EQ(fixture.rows("SELECT id, v FROM h_current ORDER BY id"), rows);
  }

  Server server{Engine::PostgreSql, {"wal_level=logical", "autovacuum=off"}};
  Database source{server};
  Fixture fixture{Engine::Sqlite};
  const std::string data = source.rows("SHOW data_directory").at(0);
  const std::string file = fixture.folder.write(
      "e.yaml", fmt::format("group: e\nsource: {}\ntrail: dirdat/tr\ntables: public.t\n", source.url()));
};

TEST_F(Restored, ACommitThatTheSourceHasLostLeadsToANewSnapshot) {
  source.exec("INSERT INTO t VALUES (2, 'was')");
  const std::string ambiguous = lsn();
  carry_over();
  restore();
  source.exec("INSERT INTO t VALUES (2, 'now')");
  lengthen_log();
  expect_in_step();
  EXPECT_THAT(fixture.call({"asof"}, {"h", "--csn", ambiguous}),
              fails(errors::kHistoryNotCovered, {"was restored"}));
}

TEST_F(Restored, SoDoesOneInAStretchThatHadNoChange) {
  lengthen_log();
  carry_over();
  restore();
  source.exec("INSERT INTO t VALUES (2, 'now')");
  lengthen_log();
  lengthen_log();
  expect_in_step();
}

TEST_F(Restored, SoDoesOneWhoseTrailFileHasBeenPurged) {
  source.exec("INSERT INTO t VALUES (2, 'was')");
  carry_over();
  source.exec("ALTER PUBLICATION trailkeep_e DROP TABLE t");
  carry_over();
  for (const uint32_t seqno : {0, 1}) ASSERT_THAT(run({"rm", fixture.trail_file(seqno)}), succeeds());
  restore();
  lengthen_log();
  lengthen_log();
  EXPECT_THAT(extract(), succeeds({"failed over or was restored"}));
}

TEST_F(Restored, SoDoesATruncateThere) {
  lengthen_log();
  carry_over();
  restore();
  source.exec("TRUNCATE t");
  lengthen_log();
  lengthen_log();
  expect_in_step();
}

TEST_F(Restored, ASlotThatAloneIsBehindDoesNot) {
  source.exec("SELECT pg_copy_logical_replication_slot('trailkeep_e', 'early')");
  for (const char* id : {"2", "3"}) {
    source.exec(fmt::format("INSERT INTO t VALUES ({}, 'new')", id));
    carry_over();
  }
  source.exec(
      "SELECT pg_drop_replication_slot('trailkeep_e'); "
      "SELECT pg_copy_logical_replication_slot('early', 'trailkeep_e')");
  expect_in_step();
  EXPECT_EQ(fixture.value("SELECT count(*) FROM h WHERE _op = 'load'"), "1");
}

TEST_F(Restored, CsnsNeverComeAgainInOneTrail) {
  lengthen_log();
  source.exec("INSERT INTO t VALUES (2, 'was')");
  carry_over();
  restore();
  EXPECT_THAT(extract(), fails(errors::kSourceWentBack));
  ASSERT_THAT(run_trailkeep({"extract", file, "--remove", "--yes"}), succeeds());
  const Outcome refusal = extract();
  ASSERT_THAT(refusal, fails(errors::kSourceWentBack, {"DO $$"}));
  const std::string advice = refusal.err.substr(refusal.err.find("DO $$"));
  source.exec(advice.substr(0, advice.find('\n')));
  carry_over();
  expect_in_step();
}

}  // namespace
}  // namespace trailkeep::test
