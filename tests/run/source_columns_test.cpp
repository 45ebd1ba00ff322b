// Columns that appear at the source, and columns that are excluded.
#include <fmt/format.h>

#include <filesystem>

#include "fixture/fixture.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class SourceColumns : public OnEachEngine {
 protected:
  SourceColumns() { fixture.db.exec("create table t (id int primary key, a varchar(20))"); }
  void map(const std::string& more = "") {
    fixture.yaml("maps:\n  - {source: SHOP.T, target: t" + more + "}\n");
  }
  // The statement in a message that has these words.
  static std::string statement_in(const Outcome& outcome, const std::string& words) {
    const size_t at = outcome.err.find(words);
    const size_t from = outcome.err.rfind("ALTER TABLE", at);
    return outcome.err.substr(from, outcome.err.find('\n', at) - from);
  }

  const trail::TableDef first = keyed_table("SHOP.T", {"A"});
  const trail::TableDef wider = keyed_table("SHOP.T", {"A", "F"});
  const trail::TableDef renamed = keyed_table("SHOP.T", {"B"});
};

TEST_P(SourceColumns, ANewColumnStopsAReplicaWithItsAlter) {
  map();
  fixture.commit(1, {insert(first, {1, "a"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(2, {update(wider, {1, kAbsent, "x"})});
  EXPECT_THAT(fixture.call({"check"}), exits(78, {"column F of SHOP.T has no place"}));
  const Outcome stop = fixture.run();
  ASSERT_THAT(stop, exits(78, {"column F of SHOP.T has no place", "ADD COLUMN"}));
  fixture.db.exec(statement_in(stop, "ADD COLUMN"));
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id, a, f from t"), Lines{"1|a|x"});
}

TEST_P(SourceColumns, ARenameStopsAReplicaInTheFirstRunToo) {
  map();
  fixture.commit(1, {insert(first, {1, "a"})});
  fixture.commit(2, {insert(renamed, {2, "b"})});
  const Outcome stop = fixture.run();
  ASSERT_THAT(stop, exits(78, {"RENAME COLUMN"}));
  fixture.db.exec(statement_in(stop, "RENAME COLUMN"));
  EXPECT_THAT(fixture.call({"check"}), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id, b from t order by id"), (Lines{"1|a", "2|b"}));
}

TEST_P(SourceColumns, AColumnThatTheTargetLosesStopsIt) {
  map();
  fixture.commit(1, {insert(first, {1, "a"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec("alter table t rename column a to b");
  fixture.commit(2, {insert(first, {2, "a"})});
  EXPECT_THAT(fixture.run(), exits(78, {"column A of SHOP.T has no place"}));
  map(", colmap: {b: A}");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id, b from t order by id"), (Lines{"1|a", "2|a"}));
}

TEST_P(SourceColumns, ColumnsThatTheUserLeavesOutDoNotStopIt) {
  map();
  fixture.commit(1, {insert(wider, {1, "a", "x"})});
  EXPECT_THAT(fixture.run(), succeeds());
  const trail::TableDef widest = keyed_table("SHOP.T", {"A", "F", "G"});
  fixture.commit(2, {insert(widest, {2, "a", "x", "y"})});
  EXPECT_THAT(fixture.run(), exits(78, {"column G of"}));
  map(", on_source_change: ignore");
  EXPECT_THAT(fixture.run(), succeeds());
  map();
  fixture.commit(3, {insert(widest, {3, "a", "x", "y"}), insert(first, {4, "a"})});
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.value("select count(*) from t"), "4");
}

TEST_P(SourceColumns, MapAllColumnsWantsEachColumnFromTheStart) {
  fixture.commit(1, {insert(wider, {1, "a", "x"})});
  fixture.prm("MAPALLCOLUMNS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.call({"check"}), exits(78, {"column F", "MAPALLCOLUMNS"}));
  EXPECT_THAT(fixture.run(), exits(78, {"column F", "MAPALLCOLUMNS"}));
  fixture.db.exec("alter table t add column f varchar(20)");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from t"), Lines{"1|a|x"});
}

TEST_P(SourceColumns, ANameThatComesToMeanAnotherColumnStopsIt) {
  map();
  fixture.commit(1, {insert(first, {1, "old"})});
  fixture.commit_ddl(2, "SHOP.T", "alter table t drop column a");
  fixture.commit_ddl(3, "SHOP.T", "alter table t add a varchar2(100)");
  fixture.commit(4, {insert(first, {2, "new"})});
  const Outcome stop = fixture.run();
  EXPECT_THAT(stop, exits(78, {"the name A of SHOP.T now means another column"}));
  fixture.db.exec("update t set a = null");
  ASSERT_THAT(fixture.follow(stop, "accept", "--yes"), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from t order by id"), (Lines{"1|NULL", "2|new"}));
}

TEST_P(SourceColumns, ARenameIsNoticedThoughTheFilterReadsTheNewName) {
  map(", where: \"A = 'a'\"");
  fixture.commit(1, {insert(first, {1, "a"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(2, {insert(renamed, {2, "a"})});
  map(", where: \"B = 'a'\"");
  EXPECT_THAT(fixture.run(), exits(78, {"the filter of SHOP.T to t has changed", "RENAME COLUMN"}));
}

TEST_P(SourceColumns, ANumberThatBecomesTextStopsIt) {
  fixture.db.exec("create table n (id int primary key, a int)");
  fixture.yaml("maps:\n  - {source: SHOP.T, target: n}\n");
  const trail::TableDef numbers{"SHOP.T", {first.columns[0], trail::number_column("A", 9, 0)}};
  fixture.commit(1, {insert(numbers, {1, 7})});
  fixture.commit(2, {insert(first, {2, "007"})});
  EXPECT_THAT(fixture.run(), exits(78, {"column A of SHOP.T has become text"}));
  EXPECT_EQ(fixture.rows("select * from n"), Lines{"1|7"});
}

TEST_P(SourceColumns, AreKnownFromTheTrailAfterAnUpgrade) {
  map();
  fixture.commit(1, {insert(first, {1, "a"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec(fmt::format("drop table {}; update {} set format = 1, split_at = ''",
                              fixture.own_table("bindings"), fixture.own_table("maps")));
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(2, {insert(wider, {2, "a", "x"})});
  EXPECT_THAT(fixture.run(), exits(78, {"column F of SHOP.T has no place"}));
}

RUN_ON_EACH_ENGINE(SourceColumns);

TEST(ReplicaOnPostgreSql, ATruncateDoesNotWaitForAReader) {
  Fixture fixture(Engine::PostgreSql);
  const trail::TableDef t = keyed_table("SHOP.T", {});
  fixture.db.exec("create table t (id int primary key); insert into t values (1)");
  fixture.yaml("maps:\n  - {source: SHOP.T, target: t}\n");
  fixture.commit(1, {truncate(t), insert(t, {2})});
  const Process report({"psql", "-c", "select count(*) from t; select pg_sleep(300)", fixture.db.url()});
  const std::string sleeper =
      " from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()";
  ASSERT_TRUE(eventually([&] { return !fixture.rows("select 1" + sleeper).empty(); }));
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id from t"), Lines{"2"});
  EXPECT_EQ(fixture.rows("select pg_cancel_backend(pid)" + sleeper), Lines{"t"});
}

class Exclusions : public OnEachEngine {
 protected:
  void keep_history(const std::string& source, const std::string& exclusions) {
    fixture.yaml(fmt::format("maps:\n  - {{source: '{}', history: 'h_*', exclude_columns: [{}]}}\n", source,
                             exclusions));
  }
  std::string history() const {
    return fmt::format("{}", fmt::join(fixture.rows("select * from h_people"), "\n"));
  }
  std::string stored_exceptions() const {
    const std::string hex =
        GetParam() == Engine::PostgreSql ? "upper(encode(excerpt, 'hex'))" : "hex(excerpt)";
    std::string all;
    for (const std::string& row : fixture.rows("select " + hex + " from " + fixture.own_table("exceptions")))
      all += from_hex(row).value();
    for (const std::string& row : fixture.rows("select images from " + fixture.own_table("exceptions")))
      all += row;
    return all;
  }

  const trail::TableDef orders = keyed_table("S.ORDERS", {"SSN_NOTE"});
  const trail::TableDef people = keyed_table("S.PEOPLE", {"NAME", "SSN"});
};

TEST_P(Exclusions, HoldInEverySpelling) {
  fixture.commit(1, {insert(orders, {1, "kept"})});
  fixture.commit(2, {insert(people, {1, "ann", "secret"})});
  int id = 1;
  for (const char* exclusion : {"ssn", "'SS?'", "PEOPLE.SSN", "'S.P*.SS*'"}) {
    keep_history("S.*", exclusion);
    ++id;
    fixture.commit(id + 1, {insert(people, {id, "bob", "secret"})});
    EXPECT_THAT(fixture.run(), succeeds()) << exclusion;
  }
  EXPECT_THAT(history(), testing::AllOf(HasSubstr("ann"), Not(HasSubstr("secret"))));
  EXPECT_EQ(fixture.value("select ssn_note from h_orders"), "kept");
}

TEST_P(Exclusions, OneThatMatchesNothingIsAnError) {
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  for (const auto& [source, exclusion] :
       {std::pair{"S.*", "SNN"}, {"S.*", "PEPLE.SSN"}, {"S.PEOPLE", "SNN"}}) {
    keep_history(source, exclusion);
    EXPECT_THAT(fixture.call({"check"}), exits(78, {exclusion, "matches no column"}));
    EXPECT_THAT(fixture.run(), exits(78, {exclusion, "matches no column"}));
  }
  EXPECT_ANY_THROW(history());
}

TEST_P(Exclusions, HoldThroughARenameAndSurviveADrop) {
  keep_history("S.*", "SSN");
  const trail::TableDef renamed = keyed_table("S.PEOPLE", {"NAME", "TAX_ID"});
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  fixture.commit(2, {insert(renamed, {2, "bob", "secret"})});
  EXPECT_THAT(fixture.run(), exits(78, {"excluded column SSN of S.PEOPLE may now be named TAX_ID"}));
  keep_history("S.*", "SSN, TAX_ID");
  EXPECT_THAT(fixture.run(), succeeds());

  const trail::TableDef replaced = keyed_table("S.PEOPLE", {"NAME", "TOWN"});
  fixture.close_trail();
  fixture.commit(3, {insert(replaced, {3, "cy", "leeds"})});
  const Outcome doubt = fixture.run();
  EXPECT_THAT(doubt, exits(78, {"may now be named TOWN"}));
  ASSERT_THAT(fixture.follow(doubt, "accept", "--yes"), succeeds());
  ASSERT_THAT(fixture.run(), succeeds());

  std::filesystem::remove(fixture.trail_file(0));
  fixture.commit(4, {insert(replaced, {4, "di", "york"})});
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(history(), testing::AllOf(HasSubstr("bob"), HasSubstr("york"), Not(HasSubstr("secret"))));
}

TEST_P(Exclusions, HoldInDiscardedAndSkippedChanges) {
  fixture.db.exec("create table people (id int primary key, name varchar(3))");
  const std::string map = "maps:\n  - {source: S.PEOPLE, target: people, exclude_columns: [SSN]";
  fixture.yaml(map + ", reperror: {default: discard}}\n");
  fixture.commit(1, {insert(people, {1, "annabel", "secret"})});
  uint64_t csn = 1;
  for (const Layout layout : {Layout::UnifiedUpdate, Layout::Update})
    fixture.commit(++csn, {update(people, {1, "annabel", "secret"}, {1, "annabel", "secret2"}, layout)});
  fixture.commit(4, {update(people, {1, kAbsent, "secret"}, {2, "annabel", "secret"}, Layout::KeyUpdate)});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.yaml(map + "}\n");
  fixture.commit(5, {insert(people, {3, "barbara", "secret"}), erase(people, {3, "barbara", "secret"})});
  ASSERT_THAT(fixture.follow(fixture.run(), "skip", "--yes"), succeeds());
  EXPECT_THAT(stored_exceptions(),
              testing::AllOf(HasSubstr("annabel"), HasSubstr("barbara"), Not(HasSubstr("secret"))));

  fixture.db.exec("drop table people; create table people (id int primary key, name varchar(20))");
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--all"}), succeeds());
  EXPECT_EQ(fixture.rows("select * from people"), Lines{"2|annabel"});
}

TEST_P(Exclusions, FilteredRowsAreNotKeptWithTheirTransaction) {
  fixture.db.exec("create table people (id int primary key, name varchar(3), ssn varchar(20))");
  const std::string map = "maps:\n  - {source: S.PEOPLE, target: people, where: \"SSN <> 'secret'\"";
  fixture.yaml(map + ", reperror: {default: transdiscard}}\n");
  fixture.commit(1, {insert(people, {1, "ann", "secret"}), insert(people, {2, "barbara", "none"}),
                     update(people, {2, "barbara", "none"}, {2, "barbara", "secret"})});
  ASSERT_THAT(fixture.run(), succeeds({"discarded 2"}));
  fixture.yaml(map + "}\n");
  fixture.commit(2, {insert(people, {3, "cy", "secret"}), insert(people, {4, "deborah", "none"})});
  ASSERT_THAT(fixture.follow(fixture.run(), "skip", "--yes"), succeeds());
  EXPECT_THAT(stored_exceptions(),
              testing::AllOf(HasSubstr("barbara"), HasSubstr("deborah"), Not(HasSubstr("secret"))));
}

TEST_P(Exclusions, HoldInTheDiscardsOfAMapThatHasNoUseForTheColumn) {
  fixture.db.exec("create table people (id int primary key, name varchar(3))");
  fixture.yaml(
      "maps:\n  - {source: S.PEOPLE, history: h_people, exclude_columns: [SSN]}\n  - {source: S.PEOPLE, "
      "target: people, reperror: {default: discard}}\n");
  fixture.commit(1, {insert(people, {1, "annabel", "secret"})});
  ASSERT_THAT(fixture.run(), succeeds({"discarded 1"}));
  EXPECT_THAT(stored_exceptions(), testing::AllOf(HasSubstr("annabel"), Not(HasSubstr("secret"))));
}

TEST_P(Exclusions, HoldWhenTheirTableIsRenamed) {
  keep_history("S.*", "PEOPLE.SSN");
  const trail::TableDef staff = keyed_table("S.STAFF", {"NAME", "SSN"});
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  fixture.commit_ddl(2, "S.PEOPLE", "alter table people rename to staff");
  fixture.commit(3, {insert(staff, {2, "bob", "secret"})});
  EXPECT_THAT(fixture.run(), exits(78, {"S.STAFF may be S.PEOPLE under a new name"}));
  EXPECT_THAT(fixture.call({"skip"}, {"--csn", "3", "--yes"}), exits(78, {"under a new name"}));
  keep_history("S.*", "PEOPLE.SSN, STAFF.SSN");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(fixture.rows("select * from h_staff").at(0), Not(HasSubstr("secret")));
}

TEST_P(Exclusions, FollowTheDdlRecordsOfARename) {
  keep_history("S.*", "SSN");
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  fixture.commit_ddl(2, "S.PEOPLE", "alter table people rename column ssn to ssn_old");
  fixture.commit_ddl(3, "S.PEOPLE", "alter table people add ssn varchar2(100)");
  const trail::TableDef both = keyed_table("S.PEOPLE", {"NAME", "SSN_OLD", "SSN"});
  fixture.commit(4, {insert(both, {2, "bob", "secret", "secret"})});
  EXPECT_THAT(fixture.run(), exits(78, {"has been renamed to SSN_OLD"}));
  keep_history("S.*", "'SSN*'");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(history(), testing::AllOf(HasSubstr("bob"), Not(HasSubstr("secret"))));
}

TEST_P(Exclusions, HoldWhereTheRenameLiesBeforeTheStart) {
  keep_history("S.*", "SSN");
  const trail::TableDef renamed = keyed_table("S.PEOPLE", {"NAME", "TAX_ID"});
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  fixture.commit(2, {insert(renamed, {2, "bob", "secret"})});
  EXPECT_THAT(fixture.call({"run"}, {"--once", "--aftercsn", "1"}), exits(78, {"may here be named TAX_ID"}));
}

TEST_P(Exclusions, AreNotLostBehindAWildcardOrInATablesNewName) {
  fixture.commit_ddl(1, "S.HIDDEN", "alter table hidden rename to people");
  fixture.commit(2, {insert(people, {1, "ann", "secret"})});
  const std::string all = "maps:\n  - {source: 'S.*', history: 'h_*'}\n";
  fixture.yaml("mapexclude: [S.HIDDEN]\n" + all +
               "  - {source: S.PEOPLE, history: h_people, exclude_columns: [SSN]}\n");
  EXPECT_THAT(fixture.run(), exits(78, {"move this one above it"}));
  fixture.yaml("mapexclude: [S.HIDDEN]\n" + all);
  EXPECT_THAT(fixture.run(), exits(78, {"under mapexclude by its former name"}));
  EXPECT_ANY_THROW(history());
}

TEST_P(Exclusions, AMisspeltMapexcludeStopsTheTableThatItResembles) {
  fixture.commit(1, {insert(orders, {1, "note"})});
  fixture.commit(2, {insert(people, {1, "ann", "secret"})});
  const std::string all = "  - {source: 'S.*', history: 'h_*'}\n";
  for (const std::string entry : {"S.PEPLE", "S.PEOL*", "S.\"people\"", "PDB.S.PEOPLE"}) {
    fixture.yaml(fmt::format("mapexclude: ['{}']\nmaps:\n{}", entry, all));
    EXPECT_THAT(fixture.call({"check"}), exits(78, {"in mapexclude matches no table"})) << entry;
    EXPECT_THAT(fixture.run(), exits(78, {"in mapexclude matches no table", "would write S.PEOPLE"}))
        << entry;
    EXPECT_ANY_THROW(history()) << entry;
  }
  fixture.yaml("mapexclude: [S.PEPLE]\nmaps:\n  - {source: S.PEOPLE, history: h_people}\n" + all);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(fixture.rows("select name from h_people"), testing::ElementsAre("ann"));
}

TEST_P(Exclusions, AMisspeltMapexcludeIsFoundWhenItIsAddedLater) {
  const std::string all = "maps:\n  - {source: 'S.*', history: 'h_*'}\n";
  fixture.yaml("mapexclude: [S.TMP_*]\n" + all);
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(2, {insert(people, {2, "bob", "secret"})});
  fixture.yaml("mapexclude: [S.TMP_*, S.PEPLE]\n" + all);
  for (int start = 0; start < 2; ++start) EXPECT_THAT(fixture.run(), exits(78, {"S.PEPLE in mapexclude"}));
  fixture.yaml("mapexclude: [S.TMP_*, S.PEOPLE]\n" + all);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(fixture.rows("select name from h_people"), testing::ElementsAre("ann"));
}

TEST_P(Exclusions, AMapexcludeThatMatchesLeavesSimilarTablesAlone) {
  fixture.yaml("mapexclude: [S.PEOPLE2]\nmaps:\n  - {source: 'S.*', history: 'h_*'}\n");
  fixture.commit(1, {insert(people, {1, "ann", "secret"})});
  fixture.commit(2, {insert(keyed_table("S.PEOPLE2", {"NAME"}), {1, "bob"})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(fixture.rows("select name from h_people"), testing::ElementsAre("ann"));
}

RUN_ON_EACH_ENGINE(Exclusions);

}  // namespace
}  // namespace trailkeep::test
