#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "fixture/notify_socket.h"
#include "operating.h"
#include "trailkeep/params/load.h"

namespace trailkeep::test {
namespace {

TEST(Systemd, HearsReadyThenThePositionThenStopping) {
  Fixture fixture(Engine::Sqlite);
  map_to_log(fixture);
  commit_ids(fixture, 1, 1);
  const NotifySocket systemd;
  Process daemon(fixture.command({"run"}), systemd.launch());
  EXPECT_THAT(systemd.until("at EOF"),
              AllOf(testing::StartsWith("READY=1"), HasSubstr("STATUS=File 0, RBA")));
  systemd.until("WATCHDOG=1");

  std::filesystem::remove(fixture.folder / "state/g.report");
  daemon.signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return fixture.call({"report"}).exit_code == 0; }));
  daemon.signal(SIGTERM);
  systemd.until("STOPPING=1");
  EXPECT_THAT(daemon.wait(), succeeds());
}

TEST(Systemd, TheWatchdogIsFedThroughALongStatementAndAnOutage) {
  Server server(Engine::PostgreSql);
  Fixture fixture(server);
  fixture.db.exec("create table log (id int, a text)");
  fixture.prm(
      "INSERTALLRECORDS\nMAP SHOP.T, TARGET log, SQLEXEC (ID slow, QUERY 'select pg_sleep(600)', NOPARAMS);");
  commit_ids(fixture, 1, 1);
  const NotifySocket systemd;
  const Process daemon(fixture.command({"run"}), systemd.launch());
  for (int beats = 0; beats < 3; ++beats) systemd.until("WATCHDOG=1");
  EXPECT_EQ(fixture.value("select count(*) from pg_stat_activity where wait_event = 'PgSleep'"), "1");
  server.crash();
  systemd.until("STATUS=Waiting for target");
  systemd.until("WATCHDOG=1");
}

// Opening a pipe with no writer hangs, as opening a file on a dead network file system does.
TEST(Systemd, TheWatchdogStarvesWhenTheApplierHangs) {
  Fixture fixture(Engine::Sqlite);
  map_to_log(fixture);
  commit_ids(fixture, 1, 1);
  ASSERT_EQ(mkfifo(fixture.trail_file(1).c_str(), 0600), 0);
  const NotifySocket systemd;
  const Process daemon(fixture.command({"run"}), systemd.launch());
  systemd.until("No progress for 2 seconds");
  EXPECT_THAT(systemd.until("No progress for 3 seconds"), Not(HasSubstr("WATCHDOG")));
}

// The statement holds the transaction up midway, however fast the machine.
TEST(Systemd, ALargeTransactionShowsItsProgress) {
  Fixture fixture(Engine::PostgreSql);
  fixture.db.exec("create table log (id int, a text)");
  fixture.prm(
      "INSERTALLRECORDS\nMAP SHOP.T, TARGET log;\n"
      "MAP SHOP.SLOW, TARGET log, SQLEXEC (ID slow, QUERY 'select pg_sleep(3)', NOPARAMS);");
  const trail::TableDef slow = keyed_table("SHOP.SLOW", {"A"});
  fixture.begin(1);
  for (int id = 0; id < 5000; ++id) fixture.add(insert(id == 3000 ? slow : kItems, {id, "a"}));
  fixture.writer().commit();
  fixture.writer().flush();
  const NotifySocket systemd;
  const Process daemon(fixture.command({"run"}), systemd.launch());
  EXPECT_THAT(systemd.until("in a transaction of 5000 records so far, 2048 applied"),
              HasSubstr("WATCHDOG=1"));
  EXPECT_THAT(fixture.call({"lag"}), succeeds({"Current Transaction  5000 records so far"}));
  EXPECT_TRUE(log_has_rows(fixture, 5000));
}

TEST(Systemd, TheJournalGetsAPriorityOnEachLineAndTheReasonOfAnAbend) {
  Fixture fixture(Engine::Sqlite);
  map_to_log(fixture);
  fixture.commit(1, {insert(kItems, {1, "too long"})});
  const NotifySocket systemd;
  Lines command = fixture.command({"run"});
  command.insert(command.begin(),
                 {"sh", "-c", R"(JOURNAL_STREAM=$(stat -Lc %d:%i /dev/stderr) exec "$@")", "sh"});
  const Outcome outcome = run(command, systemd.launch());
  EXPECT_THAT(outcome, exits(65, {"\n<3>[too-long] g: cannot apply", "\n<3>  see it:"}));
  EXPECT_THAT(outcome.err, testing::StartsWith("<6>"));
  systemd.until("STATUS=Abended: cannot apply");
  EXPECT_THAT(fixture.run({{"JOURNAL_STREAM=1:1"}}).err, Not(HasSubstr("<3>")));
}

TEST(Installed, TheUnitIsValidAndTightAndTheManPageIsClean) {
  const Scratch root;
  ASSERT_THAT(run({"cmake", "--install", folder_of(program_path("trailkeep")), "--prefix", root / "usr"}),
              succeeds());
  const std::string unit = root / "usr/lib/systemd/system/trailkeep@.service";
  EXPECT_THAT(run({"systemd-analyze", "security", "--offline=true", "--threshold=20", unit}), succeeds());

  std::string text = contents_of(unit);
  text.replace(text.find("=trailkeep run"), 10, "=" + root / "usr/bin/trailkeep");
  const Outcome verified =
      run({"systemd-analyze", "verify", "--man=no", root.write("trailkeep@g.service", text)});
  EXPECT_THAT(verified, succeeds());
  EXPECT_THAT(verified.err, Not(HasSubstr("trailkeep")));

  std::filesystem::create_directory(root / "etc");
  ASSERT_THAT(run({"systemd-sysusers", "--root", root.path(), "--dry-run"}), succeeds({"user 'trailkeep'"}));
  const Outcome page = run({"sh", "-c", R"(zcat "$0" | groff -man -ww -Tascii -P-cbou)",
                            root / "usr/share/man/man1/trailkeep.1.gz"});
  EXPECT_THAT(page, succeeds({"trailkeep exceptions retry PARAMS", "--extseqno N", "EXIT STATUS"}));
  EXPECT_EQ(page.err, "");
}

// Reads every path as the one file.
class OneFile final : public FileSystem {
 public:
  explicit OneFile(std::string path) : path_(std::move(path)) {}
  std::unique_ptr<ReadableFile> open_read(const std::string& /*path*/) override {
    return real_files().open_read(path_);
  }
  std::optional<Lines> list(const std::string& /*folder*/) override { return {}; }
  std::unique_ptr<AppendableFile> open_append(const std::string& /*path*/) override { return nullptr; }
  void replace_durably(const std::string& /*path*/, std::string_view /*content*/) override {}
  void make_folders(const std::string& /*path*/) override {}

 private:
  std::string path_;
};

TEST(Installed, AFileInEtcKeepsItsStateWhereTheUnitMayWrite) {
  const Scratch folder;
  OneFile files(folder.write("g.yaml", "group: g\nmaps: {source: A.B, history: h}\n"));
  EXPECT_EQ(params::load_group(files, "/etc/trailkeep/g.yaml")->state_dir, "/var/lib/trailkeep");
  EXPECT_EQ(params::load_group(files, "/srv/g.yaml")->state_dir, "/srv/state");
}

}  // namespace
}  // namespace trailkeep::test
