#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "fixture/certificates.h"
#include "leaks/secrets.h"

namespace trailkeep::test {
namespace {

// A trail with a sound transaction, and then one for each way in which a row can fail.
class Replicat : public OnEachEngine {
 protected:
  Replicat() {
    const bool is_sqlite = GetParam() == Engine::Sqlite;
    fixture.db.exec(fmt::format(
        "create table t (id bigint primary key, name varchar(20) not null check (name <> '{}!'), n smallint,"
        "  day date, {})",
        is_sqlite ? "" : kText, is_sqlite ? "check (name not like '%!')" : "unique (name)"));
    const std::string other = kNumber + "0";
    fixture.commit(1, {insert(table, {kNumber, kText, "1", "2026-03-01", "1"})});
    const std::vector<Edit> faults = {
        insert(table, {kNumber, kText + "2"}),                               // a duplicate key
        update(table, {other, kText + "2"}),                                 // a missing row
        erase(table, {other, kText + "2"}),                                  // likewise
        insert(table, {other, kNull}),                                       // NOT NULL
        insert(table, {other, kText + "!"}),                                 // CHECK
        insert(table, {other, raw(kText + "\xFF")}),                         // not UTF-8
        insert(table, {raw(kText), "a"}),                                    // not a number in the trail
        insert(table, {other, "a", kNumber + kNumber + kNumber}),            // too large
        insert(table, {other, "a", kText}),                                  // not a number at the target
        insert(table, {other, "a", "1", kText}),                             // not a date for a function
        insert(table, {other, "a", "1", "2026-03-01", kNumber}),             // a filter raises an error
        insert(table, {other, "a", "1", "2026-03-01", kText + "-lookup"})};  // a SQLEXEC fails
    for (Edit fault : faults) {
      (fault.before.empty() ? fault.after : fault.before).resize(table.columns.size(), kNull);
      fixture.commit(++last_csn, {fault});
    }
  }

  void configure(const std::string& settings) {
    const char* lookup = GetParam() == Engine::PostgreSql ? "select cast(:x as text)::int"
                         : GetParam() == Engine::MySql
                             ? "insert into t (id, name) select 5, 'x' from dual where :x + 0 = 0"
                             : "select json(:x) where :x <> '1'";
    fixture.yaml(fmt::format(R"yaml({}
maps:
  - {{source: SHOP.T, history: audit, exclude_columns: [note]}}
  - source: SHOP.T
    target: t
    colmap: {{day: "@DATE('YYYY-MM-DD', 'YYYY-MM-DD', day)"}}
    filter: "@IF(@STRLEN(note) = 9, 0, 1), RAISEERROR 21000"
    sqlexec: {{id: look, query: "{}", params: {{x: "@IF(@STRLEN(note) > 9, note, @COLSTAT(MISSING))"}}, error: raise, on: insert}}
)yaml",
                             settings, lookup));
  }

  // The password is on the command line.
  Lines command(Lines words, const Lines& options = {}, const std::string& password = kPassword) const {
    words = fixture.command(words, options);
    std::ranges::replace(words, fixture.db.url(), url_with(fixture.db, password));
    return words;
  }

  const OpenUmask open_umask;
  const trail::TableDef table{"SHOP.T",
                              {trail::as_key(trail::number_column("ID")), trail::varchar_column("NAME", 100),
                               trail::varchar_column("N", 100), trail::varchar_column("DAY", 100),
                               trail::varchar_column("NOTE", 100)}};
  const std::string state_dir = fixture.folder / "state";
  uint64_t last_csn = 1;
};
RUN_ON_EACH_ENGINE(Replicat);

TEST_P(Replicat, StopsAtEachKindOfBadRowWithoutShowingIt) {
  configure("");
  for (uint64_t csn = 2; csn <= last_csn; ++csn) {
    ASSERT_THAT(run(command({"run"}, {"--once"})), exits_discreetly(65, {fmt::format("CSN {} ", csn)}));
    ASSERT_THAT(run(command({"skip"}, {"--csn", std::to_string(csn), "--yes"})), exits_discreetly(0));
  }
  for (const Lines& words :
       std::vector<Lines>{{"check"}, {"info"}, {"report"}, {"verify"}, {"exceptions", "list"}})
    EXPECT_THAT(run(command(words)), exits_discreetly(0)) << words[0];
  EXPECT_THAT(run(command({"exceptions", "retry"}, {"--all"})), exits_discreetly(65));
  expect_discreet_files(state_dir);
}

TEST_P(Replicat, ARunningGroupDiscardsThemAndStopsAtDamageWithoutShowingThem) {
  const int port = unused_port();
  configure(fmt::format("monitor: {}\nreperror: {{default: discard}}\nreportcount: every 1 records", port));
  Process daemon(command({"run"}));
  ASSERT_TRUE(eventually([&] {
    return fixture.value_so_far("select count(distinct csn) from " + fixture.own_table("exceptions")) ==
           std::to_string(last_csn - 1);
  })) << daemon.err_so_far();
  expect_discreet(daemon, port, state_dir);
  for (const char* word : {"info", "stats", "lag"})
    EXPECT_THAT(run(command({word}, {"--json"})), exits_discreetly(0)) << word;

  fixture.close_trail();
  real_files().open_append(fixture.trail_file(0))->append(kText + std::string(100, ' '));
  EXPECT_THAT(daemon.wait(), exits_discreetly(65, {"damaged"}));
  EXPECT_THAT(contents_of(state_dir + "/g.discards"), testing::HasSubstr(kText));
  expect_discreet_files(state_dir);
}

TEST_P(Replicat, AFailedLoginOrAMistypedCommandShowsNoPassword) {
  if (GetParam() == Engine::Sqlite) return;
  const int port = unused_port();
  configure(fmt::format("monitor: {}", port));
  EXPECT_THAT(run(command({"run"}, {"--once"}, "not" + kPassword)), exits_discreetly(78, {"cannot connect"}));
  EXPECT_THAT(run(command({"run"}, {"--once"}, "a@" + kPassword)), exits_discreetly(78, {"%40"}));
  const std::string url = url_with(fixture.db, kPassword);
  EXPECT_THAT(run_trailkeep({"run", fixture.group_file(), "--taget=" + url}),
              exits_discreetly(64, {"--taget"}));
  EXPECT_THAT(run_trailkeep({"run", fixture.group_file(), url}), exits_discreetly(64, {"password_user"}));
  EXPECT_THAT(run_trailkeep({"run", url}), exits_discreetly(78, {"no parameter file"}));

  const std::string scheme = url.substr(0, url.find(':'));
  Process waiting({program_path("trailkeep"), "run", fixture.group_file(), "--trail", fixture.trail_prefix(),
                   fmt::format("--target={}://u:{}@127.0.0.1:{}/d", scheme, kPassword, unused_port())});
  ASSERT_TRUE(eventually([&] { return waiting.err_so_far().find("cannot connect") != std::string::npos; }));
  expect_discreet(waiting, port, state_dir);
  waiting.signal(SIGTERM);
  EXPECT_THAT(waiting.wait(), exits_discreetly(0));
  expect_discreet_files(state_dir);
}

}  // namespace
}  // namespace trailkeep::test
