#include <cstdlib>
#include <map>

#include "connections/group_fixture.h"

namespace trailkeep::test {
namespace {

class UnknownError : public testing::TestWithParam<Engine> {
 protected:
  UnknownError() {
    fixture.db.exec("create table t (id int primary key, a varchar(100))");
    fixture.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nREPERROR (DEFAULT, IGNORE)\nMAP SHOP.T, TARGET t;");
  }

  void on_insert(const std::string& statement) const {
    fixture.db.exec(
        GetParam() == Engine::PostgreSql
            ? "drop function if exists f cascade; create function f() returns trigger language "
              "plpgsql as $$ begin " +
                  statement +
                  "; return new; end $$; create trigger g before insert on t for each row execute "
                  "function f()"
            : "drop trigger if exists g; create trigger g before insert on t for each row begin " +
                  statement + "; end");
  }

  GroupFixture fixture{GetParam()};
};
RUN_ON_EACH_ENGINE(UnknownError);

TEST_P(UnknownError, StopsTheGroupUnderAnyPolicyAndQuotesNoValue) {
  const std::map<Engine, Lines> faults = {
      {Engine::PostgreSql,
       {"raise '%', new.a using errcode = 'ZZ123'", "raise '%', new.a using errcode = '38000'",
        "raise '%', new.a using errcode = '54000'", "assert false, new.a", "execute 'select ' || new.a",
        "insert into t values (new.id, new.a)",
        "create sequence s maxvalue 2; perform nextval('s') from generate_series(1, 3)"}},
      {Engine::MySql,
       {"signal sqlstate 'ZZ123' set message_text = new.a",
        "signal sqlstate 'HY000' set message_text = new.a",
        "signal sqlstate '42000' set mysql_errno = 9999, message_text = new.a", "set sql_mode = new.a"}},
      {Engine::Sqlite,
       {"select json_extract('{}', new.a)", "select 1 where new.a like 'x' escape 'yz'",
        "delete from nowhere"}}};
  for (const std::string& fault : faults.at(GetParam())) {
    on_insert(fault);
    const Outcome outcome = fixture.run();
    EXPECT_THAT(outcome, exits(78)) << fault;
    EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("secret"))) << fault;
  }
  on_insert(GetParam() == Engine::PostgreSql ? "null" : GetParam() == Engine::MySql ? "do 1" : "select 1");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id from t"), Lines{"1"});
}

TEST_P(UnknownError, IsNotATriggersOrdinaryRefusal) {
  on_insert(GetParam() == Engine::PostgreSql ? "raise 'no'"
            : GetParam() == Engine::MySql    ? "signal sqlstate '45000'"
                                             : "select raise(abort, 'no')");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_THAT(fixture.rows("select id from t"), IsEmpty());
}

// The rows that follow make the first attempt a bulk write.
void expect_bad_value_is_hidden_and_discarded(GroupFixture& fixture, const std::string& type,
                                              const std::string& bad) {
  fixture.db.exec(fmt::format("create table t (id int primary key, a {})", type));
  std::vector<Edit> edits = {insert(fixture.table, {2, bad})};
  for (int id = 3; id <= 100; ++id) edits.push_back(insert(fixture.table, {id, "a"}));
  fixture.commit(2, edits);
  fixture.prm("MAP SHOP.T, TARGET t;");
  const Outcome stopped = fixture.run();
  EXPECT_THAT(stopped, exits(65));
  EXPECT_THAT(stopped.out + stopped.err, Not(HasSubstr("secret")));
  fixture.prm("REPERROR (DEFAULT, DISCARD)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.value("select count(*) from t"), "99");
}

TEST(PostgreSqlInGerman, HidesAndClassifiesAsInEnglish) {
  const Scratch locales;
  ASSERT_THAT(run({"localedef", "-i", "de_DE", "-f", "UTF-8", locales / "de_DE.UTF-8"}), succeeds());
  ASSERT_THAT(run({"chmod", "-R", "a+rX", locales.path()}), succeeds());
  setenv("LOCPATH", locales.path().c_str(), 1);
  Server server(Engine::PostgreSql, {"lc_messages=de_DE.UTF-8"});
  unsetenv("LOCPATH");
  GroupFixture fixture(server);
  const Outcome refused = fixture.run_at(fixture.db.url() + "_missing");
  EXPECT_THAT(refused, exits(78));
  // conda-forge's builds have no translations.
  if (std::getenv("POSTGRES_BIN") == nullptr) {
    EXPECT_THAT(refused.err, HasSubstr("existiert nicht"));
  }
  expect_bad_value_is_hidden_and_discarded(fixture, "tsvector", "'secret");
}

TEST(MySqlInGerman, HidesAndClassifiesAsInEnglish) {
  Server server(Engine::MySql, {"lc_messages=de_DE"});
  GroupFixture fixture(server);
  EXPECT_THAT(fixture.run_at(fixture.db.url() + "_missing"), exits(78, {"Unbekannte Datenbank"}));
  expect_bad_value_is_hidden_and_discarded(fixture, "varchar(100) charset latin1", "secret 東京");
}

TEST(PostgreSqlLookup, ThatFailsOnAValueDoesNotQuoteIt) {
  GroupFixture fixture(Engine::PostgreSql);
  fixture.db.exec("create table t (id int primary key, a text)");
  fixture.prm("MAP SHOP.T, TARGET t, SQLEXEC (ID q, QUERY 'select current_setting(:a)', PARAMS (a = a));");
  const Outcome outcome = fixture.run();
  EXPECT_THAT(outcome, exits(78, {"42704"}));
  EXPECT_THAT(outcome.err, Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace trailkeep::test
