// Connections, the catalog and queries.

#include <sys/stat.h>

#include <future>

#include "fixture.h"
#include "support/process.h"
#include "trailkeep/base/url.h"

namespace trailkeep::test {
namespace {

TEST(Url, LosesItsPasswordHoweverThatIsWritten) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"postgresql://ann:pw@db:5432/dw", "postgresql://ann@db:5432/dw"},
      {"mysql://ann:p@s/s:w?d@db/dw", "mysql://ann@db/dw"},
      {"postgresql://db/dw?password=p@w&sslmode=require&sslpassword=pw",
       "postgresql://db/dw?sslmode=require"},
      {"postgresql://db:5432/dw?user=ann@corp", "postgresql://db:5432/dw?user=ann@corp"},
      {"postgresql://db?password=pw", "postgresql://db"},
      {"postgresql://db?pass%77ord=pw&passfile=f", "postgresql://db?passfile=f"},
      {"https://host/x?pass=pw&passphrase=pw&n=1", "https://host/x?n=1"},
      {"host=db password=pw", "host=db "},
      {"sqlite://a:b@c", "sqlite://a:b@c"}};
  for (const auto& [url, expected] : cases) EXPECT_EQ(without_password(url), expected);
}

TEST(Url, ThatIsMalformedIsRefusedWithoutItsPassword) {
  for (const char* url : {"", "db", "sqlite:", "oracle://ann:secret@db", "postgresql://ann:x@secret@db/dw",
                          "mysql://ann:secret@db", "postgresql://ann:secret%zz@db/dw",
                          "mysql://ann:secret/x@db/dw", "mysql://db/dw?pasword=secret"}) {
    const Failure failure = failure_of([&] { target::connect({.url = url}); });
    EXPECT_EQ(failure.code, ExitCode::Config) << url;
    EXPECT_THAT(failure.message, Not(HasSubstr("secret")));
  }
}

TEST_P(EveryTarget, DescribesColumnsAndKeys) {
  const TableSchema& table = given(
      "CREATE TABLE t (name varchar(10) NOT NULL, id bigint, price decimal(12,2) DEFAULT 0, "
      "twice bigint GENERATED ALWAYS AS (id * 2) STORED, PRIMARY KEY (id, name));"
      "CREATE UNIQUE INDEX z ON t (name); CREATE UNIQUE INDEX y ON t (price, id); CREATE INDEX x ON t "
      "(price)");
  Texts columns;
  for (const TargetColumn& column : table.columns) {
    columns.push_back(fmt::format("{} {} {} {}", column.name, column.type.max_length, column.type.precision,
                                  column.generated));
  }
  EXPECT_THAT(columns, ElementsAre("name 10 0 false", "id 0 0 false", "price 0 12 false", "twice 0 0 true"));
  EXPECT_TRUE(table.columns[0].not_null && !table.columns[0].has_default);
  EXPECT_TRUE(!table.columns[2].not_null && table.columns[2].has_default);
  EXPECT_EQ(table.columns[2].type.scale, 2);
  EXPECT_EQ(table.primary_key, (ColumnList{1, 0}));
  EXPECT_THAT(table.unique_keys, ElementsAre(ColumnList{1, 0}, ColumnList{2, 1}, ColumnList{0}));
  EXPECT_TRUE(table.has_row_constraints);
  commit(Writes().insert(table, {txt("a"), num(4), kAbsent, kAbsent}));
  EXPECT_THAT(db_.rows("SELECT twice FROM t"), ElementsAre("8"));
}

TEST_P(EveryTarget, FindsATableWhereverItsCapitalsAre) {
  for (const std::string name : {"ab_1c", "AB_2C", "Ab_3c", "aB_4c", "ab_5C", "aB_6C"}) {
    db_.exec(fmt::format("CREATE TABLE \"{}\" (a int)", name));
    EXPECT_EQ(described(fmt::format("Ab_{}C", name[3])).name.name, name);
  }
  EXPECT_EQ(target_->describe({"", "ab_1" + std::string(80, 'c')}), nullptr);
}

TEST_P(EveryTarget, FindsATableInAnotherCaseButNotByAPattern) {
  db_.exec("CREATE TABLE \"Été_1\" (a int CHECK (a > 0))");
  EXPECT_EQ(described("éTÉ_1").name, target_->qualify({"", "Été_1"}));
  EXPECT_TRUE(described("Été_1").has_row_constraints);
  for (const char* name : {"Ete_1", "Été%", "Été_1 ", "😀", ""})
    EXPECT_EQ(target_->describe({"", name}), nullptr) << name;
  if (GetParam() == Engine::Sqlite) return;
  db_.exec("CREATE TABLE \"ÉTÉ_1\" (b int PRIMARY KEY)");
  EXPECT_EQ(described("ÉTÉ_1").columns.size(), 1);
  EXPECT_THAT(described("Été_1").primary_key, IsEmpty());
  EXPECT_THAT(failure_of([&] { described("été_1"); }).message, HasSubstr("could mean"));
  EXPECT_FALSE(target_->name_fits(std::string(65, 'x')));
}

TEST_P(EveryTarget, SeveralConnectionsCanCreateOurTableAtOnce) {
  const TableSchema wanted{
      target_->own_table("checkpoint"), {{"name", {.family = Family::Text, .max_length = 255}, true}}, {0}};
  const auto make = [&] {
    const auto other = target::connect({.url = db_.url()});
    other->run_ddl(other->create_table_sql(wanted));
  };
  std::array makers = {std::async(std::launch::async, make), std::async(std::launch::async, make)};
  commit(Writes().insert(create(wanted), {txt("a")}), Path::OneByOne);
  for (auto& maker : makers) maker.get();
  EXPECT_THAT(db_.rows(GetParam() == Engine::PostgreSql ? "TABLE trailkeep.checkpoint"
                                                        : "SELECT * FROM trailkeep_checkpoint"),
              ElementsAre("a"));
}

TEST_P(EveryTarget, AQuestionMarkIsAParameterOnlyInCode) {
  EXPECT_THAT(
      select("SELECT '?''?:x' AS \"?\", /* it's ? :y */ ? AS b -- what's ?\n, ? AS c", {txt("x'?"), kNull}),
      ElementsAre("?=?'?:x|b=x'?|c=NULL"));
  const char* odd[] = {
      R"(SELECT $q$'?$$:a$q$ || E'\'?' || (ARRAY['x'])[1:1]::text /* /* ? */ ? */ || ? AS a$$)",
      "SELECT 1 AS [?], ? AS `'?`", R"(SELECT '\'?' AS `?`, 1--? AS b # ?)"};
  const char* expected[] = {"a$$='?$$:a'?{x}2", "?=1|'?=2", "?='?|b=3"};
  const auto engine = static_cast<int>(GetParam());
  EXPECT_THAT(select(odd[engine], {num(2)}), ElementsAre(expected[engine]));
  EXPECT_EQ(target_->run(odd[engine], Row{num(2)}), 0);
  EXPECT_EQ(failure_of([&] { select("SELECT ?"); }).code, ExitCode::Config);
}

TEST_P(EveryTarget, RunCountsRowsAndGoesOnAfterAVisitorStopsOrThrows) {
  db_.exec("CREATE TABLE t (a int)");
  EXPECT_EQ(target_->run("INSERT INTO t VALUES (?), (?), (3)", Row{num(1), num(2)}), 3);
  EXPECT_EQ(target_->run("CREATE TABLE u (a int)"), 0);
  int seen = 0;
  target_->run("SELECT * FROM t", {}, [&](auto, auto) { return ++seen < 2; });
  EXPECT_EQ(seen, 2);
  EXPECT_THROW(
      target_->run("SELECT * FROM t", {}, [](auto, auto) -> bool { throw std::range_error("stop"); }),
      std::range_error);
  EXPECT_EQ(target_->run("DELETE FROM t WHERE a > 1", {}, [](auto, auto) { return true; }), 2);
}

TEST_P(EveryTarget, BadSqlIsAConfigErrorThatHoldsNoValue) {
  EXPECT_THAT(failure_of([&] { select("SELECT * FROM nowhere WHERE a = ?", {num(1)}); }).message,
              HasSubstr("nowhere"));
  for (const char* sql : {"SELEC 1, ?", "SELECT ?; SELECT 2"}) {
    const Failure failure = failure_of([&] { target_->run(sql, Row{txt("secret")}); });
    EXPECT_EQ(failure.code, ExitCode::Config);
    EXPECT_THAT(failure.message, Not(HasSubstr("secret")));
  }
}

TEST_P(EveryTarget, ASnapshotDoesNotSeeLaterCommits) {
  db_.exec("CREATE TABLE t (a int); CREATE TABLE u (a int)");
  target_->begin_snapshot();
  EXPECT_THAT(select("SELECT * FROM t"), IsEmpty());
  db_.exec("INSERT INTO u VALUES (1)");
  EXPECT_THAT(select("SELECT * FROM u"), IsEmpty());
  target_->commit();
  EXPECT_THAT(select("SELECT * FROM u"), ElementsAre("a=1"));
}

TEST_P(EveryTarget, AReadOnlyLoginRefusesWrites) {
  reconnect({.read_only = true});
  const TableSchema& table = given("CREATE TABLE t (a int)");
  EXPECT_THAT(target_->missing_grants(table, std::array{Kind::Insert, Kind::Update}), IsEmpty());
  EXPECT_EQ(attempt(Writes().insert(table, {num(1)}), Path::OneByOne).code, ExitCode::Config);
  EXPECT_EQ(failure_of([&] { create({{"", "u"}, table.columns}); }).code, ExitCode::Config);
}

TEST_P(EveryTarget, ALockBelongsToOneConnectionNameAndDatabase) {
  const Database elsewhere(GetParam());
  const auto other = target::connect({.url = db_.url()});
  EXPECT_TRUE(target_->try_lock("a/b"));
  EXPECT_FALSE(other->try_lock("a/b"));
  EXPECT_TRUE(other->try_lock("a"));
  EXPECT_TRUE(target::connect({.url = elsewhere.url()})->try_lock("a/b"));
  target_.reset();
  EXPECT_TRUE(eventually([&] { return other->try_lock("a/b"); }));
}

TEST_P(EveryTarget, CancelEndsAWaitForALock) {
  const TableSchema& table = given("CREATE TABLE t (id int PRIMARY KEY)");
  const auto other = target::connect({.url = db_.url()});
  other->begin();
  other->run("INSERT INTO t VALUES (1)");
  auto waiter = std::async(std::launch::async,
                           [&] { return failure_of([&] { commit(Writes().insert(table, {num(1)})); }); });
  while (waiter.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout) target_->cancel();
  EXPECT_EQ(waiter.get().code, ExitCode::Temporary);
}

class EveryServer : public testing::TestWithParam<Engine> {};
INSTANTIATE_TEST_SUITE_P(, EveryServer, testing::Values(Engine::PostgreSql, Engine::MySql),
                         testing::PrintToStringParamName());

TEST_P(EveryServer, ACrashIsTemporaryOnEveryPathAndKeepsWhatWasCommitted) {
  Server server(GetParam());
  const Database database(server);
  database.exec("CREATE TABLE t (id int PRIMARY KEY)");
  std::vector<std::pair<std::unique_ptr<target::Target>, Writes>> connections(6);
  for (auto& [connection, writes] : connections) {
    connection = target::connect({.url = database.url()});
    const TableSchema& table = *connection->describe({"", "t"});
    for (int i = 0; i < kBulk; ++i) writes.insert(table, {num(i)});
    connection->begin();
    connection->write(Writes().remove(table, kFirstColumn, {num(-1)}).rows()[0]);
  }
  connections[0].first->write(connections[0].second.rows()[0]);
  connections[0].first->commit();
  server.crash();

  const std::vector<std::function<void(target::Target&, std::span<const RowWrite>)>> steps = {
      [](auto& target, auto rows) {
        target.begin();
        target.write(rows[1]);
      },
      [](auto& target, auto) { target.commit(); },
      [](auto& target, auto rows) { target.write(rows[1]); },
      [](auto& target, auto rows) { target.write_set(rows); },
      [](auto& target, auto rows) { target.write_in_order(rows.first(5)); },
      [](auto& target, auto) { target.run("SELECT 1", {}, [](auto, auto) { return true; }); }};
  for (size_t i = 0; i < steps.size(); ++i) {
    EXPECT_EQ(failure_of([&] { steps[i](*connections[i].first, connections[i].second.rows()); }).code,
              ExitCode::Temporary)
        << i;
  }
  EXPECT_EQ(failure_of([&] { target::connect({.url = database.url()}); }).code, ExitCode::Temporary);
  server.restart();
  EXPECT_THAT(database.rows("SELECT * FROM t"), ElementsAre("0"));
}

TEST_P(EveryServer, TakesAPasswordFromTheUsualPlacesAndABadLoginNeedsAPerson) {
  const Database database(GetParam());
  const bool postgres = GetParam() == Engine::PostgreSql;
  database.exec(postgres
                    ? "DROP ROLE IF EXISTS password_user; CREATE USER password_user PASSWORD 'a ''@\\'"
                    : "CREATE USER IF NOT EXISTS password_user IDENTIFIED BY 'a ''@\\\\'; GRANT SELECT ON "
                      "*.* TO password_user");
  const std::string url = database.url_for("password_user");
  const auto outcome = [](const target::Login& login) { return failure_of([&] { target::connect(login); }); };
  EXPECT_EQ(target::connect({.url = database.url_for("password_user:a%20'%40%5C")})->facts().user,
            "password_user");
  EXPECT_EQ(outcome({.url = database.url_for(""), .user = "password_user", .password = "a '@\\"}).message,
            "");
  EXPECT_EQ(outcome({.url = url}).code, ExitCode::Config);
  EXPECT_EQ(outcome({.url = database.url() + "_missing"}).code, ExitCode::Config);
  const Failure wrong = outcome({.url = database.url_for("password_user:secret")});
  EXPECT_EQ(wrong.code, ExitCode::Config);
  EXPECT_THAT(wrong.message, Not(HasSubstr("secret")));
  {
    const Variable password(postgres ? "PGPASSWORD" : "MYSQL_PWD", "a '@\\");
    EXPECT_EQ(outcome({.url = url}).message, "");
  }
  const Scratch home;
  const std::string file =
      postgres ? home.write(".pgpass", "*:*:*:*:a '@\\\\\n")
               : home.write(".my.cnf", "[client]\r\npassword = \"a '@\\\\\"\r\n[mysqldump]\r\npassword=x");
  chmod(file.c_str(), 0600);
  const Variable moved("HOME", home.path());
  EXPECT_EQ(outcome({.url = url}).message, "");
}

}  // namespace
}  // namespace trailkeep::test
