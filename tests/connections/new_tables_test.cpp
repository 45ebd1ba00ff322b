// What keeps a table from being created, `check` finds; and what `ddl` prints, the server takes.

#include "connections/group_fixture.h"

namespace trailkeep::test {
namespace {

void expect_check_and_run_to_fail(const GroupFixture& fixture, const Lines& pieces) {
  const Outcome checked = fixture.call({"check"});
  ASSERT_THAT(checked, exits(78, pieces));
  EXPECT_THAT(fixture.run(), exits(78));
  fixture.follow_advice(checked.out, "ALTER");
  EXPECT_THAT(fixture.call({"check"}), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
}

void add_event_trigger(const GroupFixture& fixture, const std::string& when, const std::string& body) {
  fixture.db.exec(fmt::format(
      "create function f() returns event_trigger language plpgsql as $$ begin {} end $$;"
      "create event trigger guard on {} execute function f(); alter event trigger guard enable always",
      body, when));
}

TEST(PostgreSqlNames, ThatAnotherObjectHasAreFound) {
  for (const char* sql :
       {"create type h as enum ('a')", "create type h as (a int)", "create domain h int", "create sequence h",
        "create materialized view h as select 1", "create table t (a int); create index h on t (a)"}) {
    SCOPED_TRACE(sql);
    GroupFixture fixture(Engine::PostgreSql);
    fixture.db.exec(sql);
    expect_check_and_run_to_fail(fixture, {"public.h", "RENAME TO"});
  }
}

TEST(PostgreSqlNames, OfAnArrayTypeAreFreeAndOfASystemSchemaAreNot) {
  GroupFixture fixture(Engine::PostgreSql);
  fixture.db.exec("create table t (a int)");
  fixture.yaml("maps: [{source: SHOP.T, history: pg_x.h}]");
  EXPECT_THAT(fixture.call({"check"}), exits(78, {"pg_"}));
  fixture.yaml("maps: [{source: SHOP.T, history: _t}]");
  EXPECT_THAT(fixture.call({"check"}), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
}

TEST(PostgreSqlTables, ThatWouldRefuseEveryRowAreFound) {
  for (const char* sql : {"create table t (id int, a text) partition by range (id)",
                          "create table b (id int, a text); create view t as select distinct * from b"}) {
    SCOPED_TRACE(sql);
    GroupFixture fixture(Engine::PostgreSql);
    fixture.db.exec(sql);
    fixture.yaml("maps: [{source: SHOP.T, target: t}]");
    EXPECT_THAT(fixture.call({"check"}), fails(errors::kNotReady, {"would refuse every row"}));
    EXPECT_NE(fixture.run().exit_code, 0);
  }
}

TEST(PostgreSqlEventTriggers, ThatRefuseOurDdlAreFound) {
  for (const std::string command : {"CREATE SCHEMA", "CREATE TABLE", "CREATE INDEX"}) {
    SCOPED_TRACE(command);
    GroupFixture fixture(Engine::PostgreSql);
    add_event_trigger(fixture, "ddl_command_start when tag in ('" + command + "')", "raise 'no';");
    expect_check_and_run_to_fail(fixture, {command, "ALTER EVENT TRIGGER guard DISABLE"});
  }
}

TEST(PostgreSqlEventTriggers, ThatRefuseANewColumnAreFound) {
  GroupFixture fixture(Engine::PostgreSql);
  ASSERT_THAT(fixture.run(), succeeds());
  add_event_trigger(fixture, "ddl_command_end when tag in ('ALTER TABLE')", "raise 'no';");
  EXPECT_THAT(fixture.call({"check"}), succeeds());
  const trail::TableDef wider = keyed_table("SHOP.T", {"A", "B"});
  fixture.commit(2, {insert(wider, {2, "a", "b"})});
  expect_check_and_run_to_fail(fixture, {"ALTER TABLE", "guard"});
}

TEST(PostgreSqlEventTriggers, ThatOnlyLogPassAndCheckLeavesNothingBehind) {
  GroupFixture fixture(Engine::PostgreSql);
  fixture.db.exec("create table log (tag text)");
  add_event_trigger(fixture, "ddl_command_end", "insert into public.log values (tg_tag);");
  EXPECT_THAT(fixture.call({"check"}), succeeds());
  EXPECT_EQ(fixture.value("select count(*) from log"), "0");
  EXPECT_EQ(fixture.value("select count(*) from pg_tables where schemaname in ('public', 'trailkeep')"), "1");
  EXPECT_THAT(fixture.run(), succeeds());
}

TEST(MySqlKeys, ThatAreTooLongForAPrimaryKeyStillTellRowsApart) {
  GroupFixture fixture(Engine::MySql);
  trail::TableDef table{
      "SHOP.L",
      {trail::varchar_column("A", 700), trail::varchar_column("B", 700), trail::varchar_column("V", 9)}};
  table.columns[0].key = table.columns[1].key = true;
  const std::string start(699, 'x');
  fixture.commit(2, {insert(table, {start + "1", start, "a"}), insert(table, {start + "2", start, "b"})});
  fixture.commit(3, {erase(table, {start + "2", start, "b"})});
  fixture.yaml("maps: [{source: SHOP.L, target: l}]");
  fixture.db.exec(fixture.call({"ddl"}).out);
  EXPECT_THAT(fixture.call({"check"}), succeeds());
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select a, b, v from l"), Lines{start + "1|" + start + "|a"});
}

}  // namespace
}  // namespace trailkeep::test
