#include "trailkeep/trail/ddl.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

namespace trailkeep::trail {
namespace {

std::string effects_text(const std::string& statement, const std::string& object_kind = "TABLE") {
  constexpr std::array kKinds = {"truncate", "truncate part", "remove",        "change",
                                 "drop",     "drop column",   "rename column", "default"};
  std::vector<std::string> effects;
  for (const DdlEffect& effect :
       effects_of({.object_kind = object_kind, .name = {"S", "T"}, .statement = statement}))
    effects.push_back(
        fmt::format("{} {}", kKinds.at(static_cast<size_t>(effect.kind)),
                    effect.changes_rows() ? effect.table.text() : effect.column + ">" + effect.new_column));
  return fmt::format("{}", fmt::join(effects, "; "));
}

TEST(DdlEffects, AreFoundInEachDatabasesWords) {
  for (const auto& [statement, effects] : std::vector<std::pair<std::string, std::string>>{
           {"truncate table t", "truncate S.T"},
           {"/* job 7 */ TRUNCATE\n\t\"S\".\"T\" DROP STORAGE", "truncate S.T"},
           {"truncate `t`, other.u$1#x", "truncate S.T; truncate other.u$1#x"},
           {"TRUNCATE TABLE [S].[T] WITH (PARTITIONS (2))", "truncate part S.T"},
           {"alter table t truncate subpartition p", "truncate part S.T"},
           {"alter table t drop partition for (date '2020-01-01')", "remove S.T"},
           {"alter table t move including rows where a > 1", "remove S.T"},
           {"alter table t exchange partition p with table x.stage", "change S.T; change x.stage"},
           {"alter table only t alter column a type int using length(a)", "change S.T"},
           {"flashback table t to scn 5", "change S.T"},
           {"create table t nologging as select * from u", "change S.T"},
           {"drop table if exists t, u", "drop S.T; drop S.u"},
           {"alter table t rename to u", "drop S.T; change S.u"},
           {"rename table t to old, fresh to t", "drop S.T; change S.old; drop S.fresh; change S.T"},
           {"drop schema s cascade", "drop s."},
           {"alter table t add c varchar2(20) default 'drop partition'", "default c>"},
           {"alter table t add (type number) add constraint k unique (type) using index", ""},
           {"alter table t split partition p at (5) into (partition a, partition b)", ""},
           {"alter table t rename old_t", "drop S.T; change S.old_t"},
           {"alter table t add index type using btree (a)", ""},
           {"alter table t rename column a to b", "rename column a>b"},
           {"alter table t rename a to b", "rename column a>b"},
           {"alter table t rename constraint a to b", ""},
           {"alter table t change a b int, change c c int", "rename column a>b"},
           {"alter table t drop (a, b)", "drop column a>; drop column b>"},
           {"drop materialized view t", "drop S.T"},
           {"drop materialized view log on t", ""},
           {"alter schema s rename to r", "drop s."},
           {"flashback table x to before drop rename to t", "change S.T"},
           {"alter table t drop column partition_no", "drop column partition_no>"},
           {"create table t (a int, b int as (a + 1))", ""},
           {"# nightly job\ntruncate table t", "truncate S.T"},
           {"/*!40000 TRUNCATE TABLE t */", "truncate S.T"},
           {"set statement max_statement_time = 60 for truncate t", "truncate S.T"},
           {"drop tables t", "drop S.T"},
           {"rename tables t to u", "drop S.T; change S.u"},
           {"alter online table t truncate partition p", "truncate part S.T"},
           {"alter table t engine=blackhole", "remove S.T"},
           {"alter table t drop v, add v int", "drop column v>"},
           {"alter table t drop primary key, drop index i, alter a drop default", ""},
           {"alter table t add (a number(9, 2) default 1, b int default null, c int default (2))",
            "default a>; default c>"},
           {"alter table t add (a int generated always as identity, b serial, c int not null, d int null)",
            "default a>; default b>; default c>"},
           {"alter table t add a int auto_increment, add b as (c + 1)", "default a>; default b>"},
           {"alter table t rotate partition first to last ending at (9) reset", "remove S.T"},
           {"alter table t add column a int not null default 0, drop partition p", "default a>; remove S.T"},
           {"create table t as table u", "change S.T"},
           {"create table t as values (1)", "change S.T"},
           {"create table t as (with a as (select 1) select * from a)", "change S.T"},
           {"create or replace table t as select * from u", "drop S.T; change S.T"},
           {"create or replace view t as select * from u", ""},
           {"select * into t from u", "change S.T"},
           {"truncate cluster c", "truncate part "},
           {"drop tablespace old including contents and datafiles", "remove "},
           {"drop tablespace old", ""},
           {"drop cluster c including tables", "remove "},
           {"create index i on t (a)", ""},
           {"comment on table t is 'truncate table t'", ""},
           {"alter table", ""}})
    EXPECT_EQ(effects_text(statement), effects) << statement;
  EXPECT_EQ(effects_text("drop user s cascade", "USER"), "drop s.");
  EXPECT_EQ(effects_text("drop user 's'@'%'", "USER"), "");
  EXPECT_EQ(effects_text("rename t to u", "VIEW"), "");
}

}  // namespace
}  // namespace trailkeep::trail
