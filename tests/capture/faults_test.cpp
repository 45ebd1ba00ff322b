// A disk or a source that fails, hangs or lacks room.
#include <boost/json.hpp>
#include <csignal>

#include "fixture/certificates.h"
#include "fixture/pgbouncer.h"
#include "source_fixture.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;

constexpr const char* kNumbers = "CREATE TABLE t (n int); ALTER TABLE t REPLICA IDENTITY FULL";

TEST_F(Capture, DamageThatTheSourceCannotSendAgainIsNotCutOff) {
  source.exec(kNumbers);
  ASSERT_THAT(extract(), succeeds());
  const std::string old_state = contents_of(fixture.folder / "state/e.extract");
  source.exec("INSERT INTO t SELECT generate_series(1, 10)");
  ASSERT_THAT(extract(), succeeds());
  fixture.folder.write("state/e.extract", old_state);
  std::string damaged = contents_of(fixture.trail_file(1));
  fixture.folder.write("dirdat/tr000000001", damaged.replace(damaged.size() - 200, 50, 50, '\0'));
  EXPECT_THAT(extract(), fails(errors::kTrailDamaged, {"tr000000001"}));
  EXPECT_TRUE(contents_of(fixture.trail_file(1)) == damaged);
}

// Holds a process of the test's own server still.
class Frozen {
 public:
  explicit Frozen(const Lines& ids) : id_(std::stoi(ids.at(0))) { kill(id_, SIGSTOP); }
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  ~Frozen() { kill(id_, SIGCONT); }

 private:
  pid_t id_;
};

// Two groups at once, since each takes 20 seconds.
TEST_F(Capture, AFrozenWalsenderOrCatalogSessionIsNoticedAndReplaced) {
  source.exec(kNumbers);
  const int port = unused_port();
  configure(fmt::format("tables: t\nmonitor: {}\n", port));
  const std::string other = fixture.folder.write(
      "o.yaml", fmt::format("group: o\nsource: {}\ntrail: o/tr\ntables: t\n", source.url()));
  const auto status_of = [](const std::string& group) {
    return boost::json::parse(run_trailkeep({"info", group, "--json"}).out);
  };
  const auto is_ready = [&] {
    return run({"curl", "-sf", "--noproxy", "*", fmt::format("http://127.0.0.1:{}/readyz", port)})
               .exit_code == 0;
  };
  const auto session = [&](const char* group, const char* type) {
    return source.rows(fmt::format(
        "SELECT pid FROM pg_stat_activity WHERE application_name = 'trailkeep {}' AND backend_type = '{}'",
        group, type));
  };
  Process streaming(command({"extract"}));
  Process scanning({program_path("trailkeep"), "extract", other});
  for (const std::string& group : {file, other})
    ASSERT_TRUE(eventually([&] { return status_of(group).at("at_eof") == true; }));
  EXPECT_TRUE(is_ready());
  {
    const Frozen walsender(session("e", "walsender"));
    const Frozen catalog(session("o", "client backend"));
    source.exec("INSERT INTO t VALUES (77)");
    EXPECT_TRUE(eventually([&] { return status_of(file).at("at_eof") == false; }));
    EXPECT_NE(status_of(file).at("lag_ms"), 0);
    EXPECT_TRUE(
        eventually([&] { return contains(streaming.err_so_far(), errors::kSourceUnavailable.name); }));
    EXPECT_FALSE(is_ready());
    EXPECT_TRUE(eventually([&] { return contains(scanning.err_so_far(), errors::kSourceUnavailable.name); }));
    source.exec("INSERT INTO t VALUES (78)");
    EXPECT_TRUE(eventually([&] {
      return contains(run_trailkeep({"dump", fixture.folder / "o/tr", "--json"}).out, R"("78")");
    }));
  }
  EXPECT_TRUE(trail_gets(R"("78")"));
  EXPECT_TRUE(is_ready());
  EXPECT_TRUE(status_of(file).at("progress_at").is_string());
  for (Process* process : {&streaming, &scanning}) {
    process->signal(SIGTERM);
    EXPECT_THAT(process->wait(), succeeds());
  }
  EXPECT_TRUE(eventually([&] {
    return run_trailkeep({"extract", other, "--remove", "--yes"}).exit_code == 0;
  }));
}

TEST_F(Capture, ASourceWithNoRoomForTemporaryFilesIsStreamed) {
  on_both(kNumbers);
  fixture.yaml(std::string("maps:\n") + kReplica);
  carry_over();
  source.rows("SELECT pg_copy_logical_replication_slot('trailkeep_e', 'early')");
  source.exec("INSERT INTO t SELECT generate_series(1, 80000)");
  source.exec("DELETE FROM t WHERE n = 7");
  for (const char* setting : {"temp_file_limit = 0", "work_mem = '64kB'"})
    source.exec(fmt::format("ALTER DATABASE {} SET {}", source.name(), setting));
  EXPECT_THAT(extract(), succeeds({"streaming, since", "80001 changes"}));
  // A slot that is behind the trail makes the next start read that stretch again.
  source.exec(
      "SELECT pg_drop_replication_slot('trailkeep_e'); SELECT pg_copy_logical_replication_slot('early', "
      "'trailkeep_e'); SELECT pg_drop_replication_slot('early'); INSERT INTO t VALUES (0)");
  EXPECT_THAT(extract(), succeeds({"streaming, since", ": 1 changes"}));
  EXPECT_THAT(fixture.run(), succeeds());
  expect_equal("t");
}

// Each attempt connects, and then takes two seconds to fail.
TEST_F(Capture, AnExtractThatKeepsFailingDoesNotLookHealthyMeanwhile) {
  source.exec(std::string(kNumbers) + R"(;
    ALTER FUNCTION pg_catalog.pg_partition_tree RENAME TO real_partition_tree;
    CREATE FUNCTION pg_catalog.pg_partition_tree(regclass, OUT relid regclass) LANGUAGE plpgsql AS $$ BEGIN
      PERFORM pg_catalog.pg_sleep(2); RAISE 'no memory' USING errcode = '53200';
    END $$)");
  const Process running(command({"extract"}));
  const auto status = [&] { return boost::json::parse(call({"info", "--json"}).out); };
  ASSERT_TRUE(eventually([&] { return status().at("retries").to_number<int>() >= 2; }));
  EXPECT_TRUE(eventually([&] {
    const boost::json::value now = status();
    EXPECT_EQ(now.at("state"), "waiting");
    return now.at("retries").to_number<int>() >= 3;
  }));
}

// A server on Windows refuses the setting, here in German.
TEST_F(Capture, ASourceThatCannotCheckItsClientsIsCaptured) {
  source.exec(std::string(kNumbers) + R"(;
    ALTER FUNCTION pg_catalog.set_config RENAME TO real_set_config;
    CREATE FUNCTION pg_catalog.set_config(name text, value text, is_local bool) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
      IF name = 'client_connection_check_interval' THEN
        RAISE 'ungültiger Wert für Parameter »%«', name USING errcode = '22023';
      END IF;
      RETURN pg_catalog.real_set_config(name, value, is_local);
    END $$)");
  EXPECT_THAT(extract(), succeeds({"snapshot of public.t"}));
}

TEST_F(Capture, ALockedTableHoldsUpNeitherTheOthersNorTheSource) {
  source.exec(kNumbers);
  source.exec("CREATE TABLE busy (id int PRIMARY KEY); INSERT INTO busy VALUES (55)");
  configure("tables: [t]\n");
  ASSERT_THAT(extract(), succeeds());
  Process locking(
      {"psql", "-c", "LOCK busy IN SHARE UPDATE EXCLUSIVE MODE; SELECT pg_sleep(100)", source.url()});
  const std::string sleeper = " FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
  ASSERT_TRUE(eventually([&] { return !source.rows("SELECT 1" + sleeper).empty(); }));
  configure();
  Process running(command({"extract"}));
  source.exec("INSERT INTO t VALUES (44)");
  EXPECT_TRUE(trail_gets(R"("44")"));
  EXPECT_THAT(call({"info"}).out, HasSubstr("lock on public.busy"));
  source.rows("SELECT pg_cancel_backend(pid)" + sleeper);
  EXPECT_TRUE(trail_gets(R"("55")"));
}

TEST_F(Capture, APoolerThatSharesSessionsIsRefusedBeforeAnySetting) {
  source.exec(kNumbers);
  const PgBouncer pooler(source, "pool_mode = transaction\ndefault_pool_size = 1");
  const std::string pooled = fixture.folder.write(
      "p.yaml", fmt::format("group: p\nsource: {}\ntrail: p/tr\ntables: t\n", pooler.url()));
  for (const Lines& words :
       {Lines{"check", pooled}, {"extract", pooled, "--once"}, {"extract", pooled, "--remove", "--yes"}})
    EXPECT_THAT(run_trailkeep(words), fails(errors::kPooler)) << words[0];
  run_trailkeep({"info", pooled});
  EXPECT_EQ(pooler.leftovers(), Lines{});
}

Server& synchronous_server() {
  static Server server(Engine::PostgreSql, {"wal_level=logical", "synchronous_commit=local"});
  return server;
}

class SynchronousSource : public Capture {
 protected:
  SynchronousSource() : Capture(synchronous_server()) {}

  void name_standbys(const std::string& names) const {
    source.exec(fmt::format("ALTER SYSTEM SET synchronous_standby_names = '{}'", names));
    source.rows("SELECT pg_reload_conf()");
    ASSERT_TRUE(eventually([&] { return source.rows("SHOW synchronous_standby_names") == Lines{names}; }));
  }
  bool slot_passes(const std::string& place) const {
    return eventually([&] {
      return source.rows(fmt::format("SELECT confirmed_flush_lsn >= '{}' FROM pg_replication_slots",
                                     place)) == Lines{"t"};
    });
  }
};

TEST_F(SynchronousSource, TheExtractNeverStandsInForAStandby) {
  source.exec(kNumbers);
  const Process running(command({"extract"}));
  ASSERT_TRUE(reaches_the_end());
  int number = 100;
  for (const char* names : {R"(FIRST 1 (other, "TrailKeep E"))", "ANY 1 (*)"}) {
    SCOPED_TRACE(names);
    name_standbys(names);
    const std::string waiter = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    // The server takes a moment to make commits wait.
    std::optional<Process> committing;
    ASSERT_TRUE(eventually([&] {
      if (!committing || !committing->running())
        committing.emplace(Lines{
            "psql", "-c", fmt::format("SET synchronous_commit = on; INSERT INTO t VALUES ({})", ++number),
            source.url()});
      return !source.rows("SELECT 1" + waiter).empty();
    }));
    EXPECT_TRUE(slot_passes(lsn()));
    EXPECT_THAT(dump(), HasSubstr(fmt::format("\"{}\"", number)));
    EXPECT_EQ(source.rows("SELECT count(*) FROM pg_stat_replication WHERE sync_state <> 'async'"),
              Lines{"0"});
    EXPECT_EQ(source.rows("SELECT pg_cancel_backend(pid)" + waiter), Lines{"t"});
  }
  EXPECT_THAT(call({"check"}), succeeds({"never acts as a standby"}));
  name_standbys("");
}

}  // namespace
}  // namespace trailkeep::test
