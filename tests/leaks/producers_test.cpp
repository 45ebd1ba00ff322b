#include <fmt/core.h>

#include "fixture/certificates.h"
#include "leaks/secrets.h"

namespace trailkeep::test {
namespace {

// An extract, a pump and a collector, each with a state folder of its name.
class Feeds : public testing::Test {
 protected:
  Feeds() {
    source.exec(
        fmt::format("create table t (id bigint primary key, name text); insert into t values ({}, '{}')",
                    kNumber, kText));
  }
  // A database with a slot cannot be dropped.
  void TearDown() override {
    EXPECT_TRUE(eventually([&] { return run(extract({"--remove", "--yes"})).exit_code == 0; }));
  }

  Lines command(const std::string& role, const std::string& settings) {
    const int port = ports.try_emplace(role, unused_port()).first->second;
    return {program_path("trailkeep"), role,
            folder.write(role + ".yaml",
                         fmt::format("group: g\nstate_dir: {}\nmonitor: {}\n{}", role, port, settings))};
  }
  Lines extract(const Lines& options, const std::string& password = kPassword) {
    Lines words =
        command("extract", fmt::format("source: {}\ntrail: out/tr\ntables: [public.*]\nsnapshot: {}",
                                       url_with(source, password) + options_of_url, snapshot));
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }
  static bool says(const Process& process, const std::string& piece) {
    return eventually([&] { return process.err_so_far().find(piece) != std::string::npos; });
  }
  static Server& server() {
    static Server logical(Engine::PostgreSql, {"wal_level=logical"});
    return logical;
  }

  Database source{server()};
  Scratch folder;
  const OpenUmask open_umask;
  std::map<std::string, int> ports;
  std::string options_of_url;
  bool snapshot = true;
};

TEST_F(Feeds, CarryRowsInPrivateFilesAndTellOfFailuresWithoutThem) {
  const int port = unused_port();
  std::optional<Process> collecting(
      std::in_place,
      command("collect", fmt::format("listen: {}\ntrails: [{{trail: in/rt, client: shop}}]\n{}", port,
                                     tls_for(folder, "127.0.0.1"))));
  const Process extracting(extract({}));
  const Lines pump = command("pump", fmt::format("trail: out/tr\ncollector: {}\nremote_trail: in/rt\n{}",
                                                 port, tls_for(folder, "shop")));
  Process pumping(pump);
  source.exec(fmt::format("update t set name = '{}2'", kText));
  ASSERT_TRUE(eventually([&] {
    return run_trailkeep({"dump", folder / "in/rt"}).out.find(kText + "2") != std::string::npos;
  }));
  expect_discreet(*collecting, ports["collect"], folder / "collect");

  source.exec("select pg_terminate_backend(pid) from pg_stat_activity where usename = 'password_user'");
  EXPECT_TRUE(says(extracting, "warning"));
  expect_discreet(extracting, ports["extract"], folder / "extract");

  // The collector's copy turns into something else, of which it tells the pump.
  const std::string copy = folder / "in/rt000000000";
  expect_private(folder / "in");
  real_files().replace_durably(copy, kText + contents_of(copy));
  expect_discreet(pumping, ports["pump"], folder / "pump");
  source.exec("delete from t");
  EXPECT_THAT(pumping.wait(), exits_discreetly(65));
  expect_discreet(*collecting, ports["collect"], folder / "collect");

  expect_private(folder / "out");
  for (const std::string role : {"extract", "pump", "collect"}) {
    EXPECT_THAT(run_trailkeep({"info", folder / role + ".yaml"}), exits_discreetly(role == "pump" ? 65 : 0));
    expect_discreet_files(folder / role);
  }
}

TEST_F(Feeds, AnExtractThatCannotGoOnShowsNeitherPasswordNorRow) {
  EXPECT_THAT(run(extract({"--once"}, "not" + kPassword)), exits_discreetly(78, {"cannot connect"}));
  EXPECT_THAT(run(extract({"--once"}, "a@" + kPassword)), exits_discreetly(78));
  EXPECT_THAT(run(extract({"--once"}, "a/" + kPassword)), exits_discreetly(78));
  EXPECT_THAT(run(extract({"--once"}, kPassword + "%zz")), exits_discreetly(78));
  // This byte has no character in the database's encoding, so the server's own conversion would quote it.
  source.exec("create database narrow encoding 'WIN1252' locale 'C' template template0");
  const Outcome stored =
      run({"psql", url_with(source, kPassword) + "?dbname=narrow", "-c",
           fmt::format("create table t (name text primary key); insert into t values ('{}' || chr(129))",
                       kText)});
  ASSERT_THAT(stored, succeeds());
  options_of_url = "?dbname=narrow";
  EXPECT_THAT(run(extract({"--once"})), exits_discreetly(0, {"snapshot of public.t"}));
  expect_discreet_files(folder / "extract");
}

TEST_F(Feeds, AnExportsCommandIsInNoProcessListAndGetsNoPassword) {
  snapshot = false;
  ASSERT_THAT(run(extract({"--once"})), exits_discreetly(0));
  const std::string look =
      fmt::format("cat /proc/$$/cmdline /proc/$PPID/cmdline; env; PGPASSWORD={} true", kPassword);
  EXPECT_THAT(run(extract({"--export", look})), exits_discreetly(0, {"--export", "TRAILKEEP_SNAPSHOT="}));
  EXPECT_THAT(run(extract({"--export=" + look + "; false"})), exits_discreetly(78, {"command failed"}));
  EXPECT_THAT(run(extract({"--export", "pg_dump " + url_with(source, kPassword)})),
              exits_discreetly(64, {"PGPASSWORD"}));
}

}  // namespace
}  // namespace trailkeep::test
