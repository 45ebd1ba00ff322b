// With a PostgreSQL source: what a rename, a detached partition or a new snapshot must not lose or let
// through.
#include "capture/source_fixture.h"
#include "trailkeep/apply/error_codes.h"

namespace trailkeep::test {
namespace {

struct Move {
  const char* name;
  const char* group;
  const char* statements;
};

class LeftOutValues : public Capture, public testing::WithParamInterface<Move> {};

TEST_P(LeftOutValues, StopTheGroupBeforeTheyAreWrittenUnderAnotherName) {
  source.exec(
      "CREATE TABLE pay (id int PRIMARY KEY, name text, ssn text) PARTITION BY RANGE (id); CREATE TABLE part "
      "PARTITION OF pay DEFAULT; INSERT INTO pay VALUES (1, 'ann', 'secret'); CREATE TABLE other (k date "
      "PRIMARY KEY)");
  fixture.yaml(GetParam().group);
  carry_over();
  source.exec(GetParam().statements);
  ASSERT_THAT(extract(), succeeds());
  EXPECT_THAT(fixture.run(), fails(errors::kExclusionInDoubt));
  EXPECT_THAT(run({"pg_dump", fixture.db.url()}).out,
              testing::AllOf(testing::HasSubstr("audit.other"), testing::Not(testing::HasSubstr("secret"))));
}

constexpr const char* kWithoutTable =
    "mapexclude: [public.pay]\nmaps: [{source: public.*, history: audit.*}]\n";
constexpr const char* kWithoutColumn =
    "maps: [{source: public.*, history: audit.*, exclude_columns: [ssn]}]\n";
constexpr const char* kWithoutRows =
    "maps: [{source: public.pay, history: audit.pay, where: id > 1}, {source: public.*, history: audit.*}]\n";

INSTANTIATE_TEST_SUITE_P(
    Of, LeftOutValues,
    testing::Values(Move{"ARenamedTable", kWithoutTable, "ALTER TABLE pay RENAME TO pay_old"},
                    Move{"ADetachedPartition", kWithoutTable, "ALTER TABLE pay DETACH PARTITION part"},
                    Move{"AFilteredTable", kWithoutRows, "ALTER TABLE pay RENAME TO pay_old"},
                    Move{"ThreeRenames", kWithoutColumn,
                         "ALTER TABLE pay RENAME TO p; ALTER TABLE p RENAME ssn TO tax; ALTER TABLE p RENAME "
                         "name TO who"}),
    [](const auto& test) { return test.param.name; });

class SourceInPostgres : public Capture {};

TEST_F(SourceInPostgres, ATableLikeADroppedExcludedOneCanBeAccepted) {
  source.exec("CREATE TABLE pay (id int PRIMARY KEY, v text)");
  fixture.yaml(kWithoutTable);
  carry_over();
  source.exec(
      "DROP TABLE pay; CREATE TABLE notes (id int PRIMARY KEY, v text); INSERT INTO notes VALUES (1, 'a')");
  ASSERT_THAT(extract(), succeeds());
  ASSERT_THAT(fixture.follow(fixture.run(), "accept", "--yes"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("SELECT v FROM audit.notes_current"), Lines{"a"});
}

TEST_F(SourceInPostgres, ANewSnapshotKeepsValuesThatOnlyTheReplicaHas) {
  on_both("CREATE TABLE t (id int PRIMARY KEY, a text)");
  fixture.db.exec("ALTER TABLE t ADD reviewer text");
  source.exec("INSERT INTO t VALUES (1, 'a')");
  fixture.yaml("maps: [{source: public.t, target: t}]\n");
  carry_over();
  fixture.db.exec("UPDATE t SET reviewer = 'ann'");
  source.exec("ALTER TABLE t ALTER a TYPE text USING 'b'");
  ASSERT_THAT(extract(), succeeds());
  EXPECT_THAT(fixture.run(), fails(errors::kRowsUnknown, {"column reviewer"}));
  fixture.yaml("maps: [{source: public.t, target: t, existing_rows: keep}]\n");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("SELECT * FROM t"), Lines{"1|b|ann"});
}

TEST_F(SourceInPostgres, AReplicaThatMissedItsSnapshotStopsUntilItGetsOne) {
  on_both("CREATE TABLE t (id int PRIMARY KEY)");
  source.exec("INSERT INTO t VALUES (1)");
  fixture.yaml("maps: [{source: public.t, history: audit.t}]\n");
  carry_over();
  fixture.yaml("maps: [{source: public.t, history: audit.t}, {source: public.t, target: t}]\n");
  source.exec("INSERT INTO t VALUES (2)");
  ASSERT_THAT(extract(), succeeds());
  const Outcome stop = fixture.run();
  EXPECT_THAT(stop, fails(errors::kChangesMissed, {"--only-target"}));

  ASSERT_THAT(fixture.call({"instantiation", "set"}, {"public.t", lsn(), "--only-target", "t"}), succeeds());
  source.exec("ALTER PUBLICATION " + source.rows("SELECT pubname FROM pg_publication").at(0) +
              " DROP TABLE t");
  carry_over();
  expect_equal("t");
  EXPECT_EQ(fixture.value("SELECT count(*) FROM audit.t WHERE _op = 'insert'"), "1");
}

TEST_F(SourceInPostgres, AFilterDoesNotTakeAKeptRowForItsOwn) {
  on_both("CREATE TABLE t (id int PRIMARY KEY, st text)");
  fixture.db.exec("INSERT INTO t VALUES (1, 'open')");
  fixture.yaml("maps: [{source: public.t, target: t, where: \"st = 'open'\", existing_rows: keep}]\n");
  carry_over();
  source.exec("INSERT INTO t VALUES (1, 'new'); DELETE FROM t");
  ASSERT_THAT(extract(), succeeds());
  EXPECT_THAT(fixture.run(), fails(errors::kNeedsOldValues));
  EXPECT_EQ(fixture.rows("SELECT * FROM t"), Lines{"1|open"});
}

}  // namespace
}  // namespace trailkeep::test
