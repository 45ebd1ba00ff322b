// Which tables reach the trail, and how they are defined there.
#include "source_fixture.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kOpenAndSecret = R"(
  CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE secret (LIKE t INCLUDING ALL);
  INSERT INTO secret VALUES (1, 'hush'))";

TEST_F(Capture, AnEntryThatMatchesNothingIsRefusedBeforeAnythingIsCaptured) {
  source.exec(kOpenAndSecret);
  for (const auto& [keys, entry] : {std::pair{"tables: public.*\ntableexclude: secert\n", "secert"},
                                    {"tables: public.*\ntableexclude: [secret, 'scr*']\n", "scr*"},
                                    {"tables: [t, pubilc.*]\n", "pubilc.*"},
                                    {"tables: [t, public.ord*]\n", "public.ord*"}}) {
    configure(keys);
    EXPECT_THAT(call({"check"}), exits(78, {entry}));
    EXPECT_THAT(extract(), exits(78, {entry}));
  }
  EXPECT_THAT(dump(), Not(HasSubstr("hush")));

  source.exec("CREATE SCHEMA later");
  configure("tables: [t, later.*]\n");
  EXPECT_THAT(call({"check"}), succeeds({"later.* matches no table yet"}));
  EXPECT_THAT(extract(), succeeds({"later.* matches no table yet"}));
  configure("tables: public.*\ntableexclude: secert\n");
  EXPECT_THAT(extract(), exits(78, {"secert"}));
  EXPECT_THAT(dump(), Not(HasSubstr("hush")));
}

TEST_F(Capture, AnExcludedTableStaysExcludedUnderANewName) {
  source.exec(kOpenAndSecret);
  configure("tables: public.*\ntableexclude: secret\n");
  ASSERT_THAT(extract(), succeeds());
  source.exec("ALTER TABLE secret RENAME TO plain");
  EXPECT_THAT(extract(), succeeds({"public.plain is excluded by its earlier name"}));
  EXPECT_THAT(call({"check"}).out, Not(HasSubstr("captures public.plain")));
  EXPECT_THAT(dump(), Not(HasSubstr("hush")));

  configure("tables: [public.*, plain]\ntableexclude: secret\n");
  EXPECT_THAT(extract(), succeeds({"snapshot of public.plain"}));
  source.exec("DROP TABLE plain");
  configure("tables: public.*\ntableexclude: secret\n");
  EXPECT_THAT(extract(), succeeds({"secret matches no table at present"}));
}

TEST_F(Capture, ATableThatTakesAnExcludedNameIsExcludedFromThen) {
  source.exec(kOpenAndSecret);
  configure("tables: public.*\ntableexclude: secret*\n");
  ASSERT_THAT(extract(), succeeds());
  source.exec(
      "INSERT INTO t VALUES (1, 'open'); ALTER TABLE t RENAME TO secret2; INSERT INTO secret2 VALUES (2, "
      "'hush')");
  ASSERT_THAT(extract(), succeeds());
  EXPECT_THAT(dump(), testing::AllOf(HasSubstr("open"), Not(HasSubstr("hush"))));
}

TEST_F(Capture, AnExcludedPartitionDoesNotArriveAsItsParent) {
  source.exec(kOpenAndSecret);
  source.exec(
      "CREATE TABLE p (LIKE t INCLUDING ALL) PARTITION BY LIST (id); CREATE TABLE p9 PARTITION OF p FOR "
      "VALUES IN (9)");
  for (const char* entry : {"p9", "'p?'"}) {
    configure(fmt::format("tables: p\ntableexclude: {}\n", entry));
    EXPECT_THAT(extract(), exits(78, {"cannot keep out partition public.p9"}));
  }
  configure("tables: p\ntableexclude: secret\n");
  ASSERT_THAT(extract(), succeeds());
  source.exec(
      "ALTER TABLE p ATTACH PARTITION secret DEFAULT; INSERT INTO p VALUES (2, 'hush'), (9, 'a'), (3, "
      "'hush')");
  EXPECT_THAT(extract(), exits(78, {"excluded partition public.secret"}));
  EXPECT_THAT(dump(), Not(HasSubstr("hush")));
}

TEST_F(Capture, APartitionOfAnExcludedTableStaysExcludedWhenDetached) {
  source.exec(kOpenAndSecret);
  source.exec(
      "CREATE TABLE p (LIKE t INCLUDING ALL) PARTITION BY LIST (id); CREATE TABLE p9 PARTITION OF p FOR "
      "VALUES IN (9); INSERT INTO p VALUES (9, 'hush')");
  configure("tables: public.*\ntableexclude: [p, secret]\n");
  ASSERT_THAT(extract(), succeeds());
  source.exec("ALTER TABLE p DETACH PARTITION p9");
  EXPECT_THAT(extract(), succeeds({"public.p9 is excluded"}));
  EXPECT_THAT(dump(), Not(HasSubstr("hush")));
}

TEST_F(Capture, ATableWithNoColumnsIsLoadedOnceItHasOne) {
  on_both("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE bare (); CREATE TABLE shorn (n int)");
  source.exec("ALTER TABLE shorn REPLICA IDENTITY FULL; INSERT INTO bare DEFAULT VALUES");
  EXPECT_THAT(call({"check"}), succeeds({"public.bare has no column"}));
  carry_over();
  source.exec(
      "DELETE FROM bare; INSERT INTO bare DEFAULT VALUES; ALTER TABLE shorn DROP n; INSERT INTO shorn "
      "DEFAULT VALUES; INSERT INTO t VALUES (1)");
  carry_over();
  expect_equal("t");
  on_both("ALTER TABLE bare ADD n int, REPLICA IDENTITY FULL");
  source.exec("ALTER TABLE shorn ADD n int");
  carry_over();
  for (const char* table : {"bare", "shorn"}) expect_equal(table);
}

TEST_F(Capture, AKeyOfAllColumnsIsAKey) {
  source.exec(R"(
    CREATE TABLE pairs (a int, b int, PRIMARY KEY (a, b)); CREATE TABLE whole (LIKE pairs INCLUDING ALL);
    CREATE TABLE loose (a int NOT NULL, b int NOT NULL);
    ALTER TABLE whole REPLICA IDENTITY FULL; ALTER TABLE loose REPLICA IDENTITY FULL; INSERT INTO pairs VALUES (1, 2))");
  fixture.yaml(std::string("maps:\n") + kHistory);
  carry_over();
  source.exec(
      "INSERT INTO pairs VALUES (1, 3); INSERT INTO whole VALUES (1, 3), (1, 2); INSERT INTO loose VALUES "
      "(1, 3), (1, 3)");
  carry_over();
  EXPECT_EQ(fixture.value("SELECT count(*) FROM trailkeep.history_definitions"), "3");
  for (const char* table : {"pairs", "whole"}) {
    EXPECT_EQ(fixture.call({"asof"}, {table, "--csn", lsn(), "--key", "1", "--key", "3", "--json"}).out,
              "{\"a\":\"1\",\"b\":\"3\"}\n");
  }
  fixture.yaml(std::string("maps:\n") + kReplica);
  const Outcome ddl = fixture.call({"ddl"});
  ASSERT_THAT(ddl, succeeds());
  fixture.db.exec(ddl.out);
  EXPECT_EQ(fixture.rows("SELECT conrelid::regclass::text FROM pg_constraint WHERE contype = 'p' AND "
                         "connamespace = 'public'::regnamespace ORDER BY 1"),
            (Lines{"pairs", "whole"}));
}

TEST_F(Capture, AllTablesAreDefinedBeforeTheFirstRow) {
  source.exec(
      "CREATE TABLE a (id int PRIMARY KEY, v text); INSERT INTO a VALUES (1, 'first row'); CREATE TABLE z "
      "(last_column int PRIMARY KEY)");
  ASSERT_THAT(extract(), succeeds());
  const std::string bytes = contents_of(fixture.trail_file(0));
  EXPECT_LT(bytes.find("last_column"), bytes.find("first row"));
}

TEST_F(Capture, EachChangeOfColumnsWritesADefinitionFirst) {
  source.exec("CREATE TABLE t (id int PRIMARY KEY, name_one int)");
  ASSERT_THAT(extract(), succeeds());
  source.exec(
      R"(INSERT INTO t VALUES (1); ALTER TABLE t RENAME name_one TO name_two; INSERT INTO t VALUES (2);
    ALTER TABLE t RENAME name_two TO name_one; INSERT INTO t VALUES (3))");
  ASSERT_THAT(extract(), succeeds());
  const std::string bytes = contents_of(fixture.trail_file(1));
  EXPECT_LT(bytes.find("name_one"), bytes.find("name_two"));
  EXPECT_NE(bytes.find("name_one", bytes.find("name_two")), std::string::npos);
}

TEST_F(Capture, LabelsAreWatchedInArraysAndRanges) {
  source.exec(R"(CREATE TYPE letter AS ENUM ('a', 'b "c",'); CREATE TYPE letters AS RANGE (subtype = letter);
    CREATE TABLE t (id int PRIMARY KEY, v letter[]); CREATE TABLE r (id int PRIMARY KEY, v letters))");
  fixture.db.exec("CREATE TABLE t (id int PRIMARY KEY, v text); CREATE TABLE r (LIKE t INCLUDING ALL)");
  carry_over();
  source.exec(
      R"(INSERT INTO t VALUES (1, '[0:2]={a,NULL,"b \"c\","}'), (2, '{}'), (3, '{{a},{a}}'); INSERT INTO r VALUES (1, '[a,)'))");
  carry_over();
  EXPECT_EQ(loads_of("t") + loads_of("r"), "11");
  for (const char* sql : {"ALTER TYPE letter ADD VALUE 'x'", "INSERT INTO t VALUES (4, '{a,x}')",
                          "ALTER TYPE letter RENAME VALUE 'x' TO 'y'"})
    source.exec(sql);
  carry_over();
  EXPECT_EQ(fixture.value("SELECT v FROM t WHERE id = 4"), "{a,y}");
  source.exec("ALTER TYPE letter RENAME VALUE 'a' TO 'z'");
  carry_over();
  EXPECT_EQ(fixture.value("SELECT v FROM r"), "[z,)");
}

}  // namespace
}  // namespace trailkeep::test
