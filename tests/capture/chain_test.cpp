#include <boost/json.hpp>
#include <csignal>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#include "fixture/certificates.h"
#include "source_fixture.h"

namespace trailkeep::test {
namespace {

using namespace std::chrono_literals;

// Processes that are killed at random, and started again.
class Chain {
 public:
  explicit Chain(std::vector<std::vector<std::string>> commands) : commands_(std::move(commands)) {
    for (const auto& command : commands_) processes_.push_back(std::make_unique<Process>(command));
  }

  void kill(size_t index) {
    processes_[index]->signal(SIGKILL);
    EXPECT_THAT(processes_[index]->wait(), exits(128 + SIGKILL));
    processes_[index] = std::make_unique<Process>(commands_[index]);
  }
  void kill_at_random(int times) {
    for (; times > 0; --times) {
      std::this_thread::sleep_for(std::chrono::milliseconds(random_() % 400));
      kill(random_() % processes_.size());
    }
  }
  std::string logs() const {
    std::string all;
    for (const auto& process : processes_) all += process->err_so_far();
    return all;
  }

 private:
  std::vector<std::vector<std::string>> commands_;
  std::vector<std::unique_ptr<Process>> processes_;
  std::mt19937 random_{static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed())};
};

// As psql prints the two columns.
std::multiset<std::string> pairs_in_json(const std::string& lines, const char* first, const char* second) {
  std::multiset<std::string> pairs;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) {
    const boost::json::value row = boost::json::parse(line);
    pairs.insert(fmt::format("{}|{}", row.at(first).as_string().c_str(), row.at(second).as_string().c_str()));
  }
  return pairs;
}

std::multiset<std::string> lines_of_text(const std::string& text) {
  std::multiset<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

TEST_F(Capture, PgbenchSurvivesKillsOfExtractPumpCollectAndRun) {
  ASSERT_THAT(run({"pgbench", "-iq", source.url()}), succeeds());
  ASSERT_THAT(run({"pgbench", "-iI", "dtp", fixture.db.url()}), succeeds());
  source.exec("ALTER TABLE pgbench_history REPLICA IDENTITY FULL");
  const Scratch& folder = fixture.folder;
  const int port = unused_port();
  const std::string extract_keys =
      fmt::format("group: e\nsource: {}\ntrail: out/tr\ntables: public.*\nmegabytes: 1\n", source.url());
  folder.write("e.yaml", extract_keys);
  const std::string pump = folder.write(
      "p.yaml", fmt::format("group: p\ntrail: out/tr\ncollector: 127.0.0.1:{}\nremote_trail: dirdat/tr\n{}",
                            port, tls_for(folder, "shop")));
  const std::string collector = folder.write(
      "c.yaml", fmt::format("group: c\nlisten: {}\ntrails: [{{trail: dirdat/tr, client: shop}}]\n{}", port,
                            tls_for(folder, "127.0.0.1")));

  Process writers({"pgbench", "-n", "-c", "3", "-R", "500", "-T", "600", source.url()});
  const std::string program = program_path("trailkeep");
  Chain chain({command({"extract"}),
               {program, "pump", pump},
               {program, "collect", collector},
               fixture.command({"run"})});
  // One kill is sure to fall inside the first table's snapshot.
  for (int wait = 0; wait < 30'000 && !real_files().open_read(folder / "out/tr000000002"); ++wait)
    std::this_thread::sleep_for(1ms);
  chain.kill(0);
  chain.kill_at_random(20);
  ASSERT_TRUE(eventually([&] {
    return contents_of(folder / "state/e.extract").find("+public") != std::string::npos;
  })) << chain.logs();
  chain.kill_at_random(10);

  const std::string exporter = folder.write("x.yaml", extract_keys + "snapshot: false\n");
  const Outcome midway =
      run_trailkeep({"extract", exporter, "--export",
                     fmt::format("psql -qAt {} -c 'BEGIN ISOLATION LEVEL REPEATABLE READ' -c \"SET "
                                 "TRANSACTION SNAPSHOT '$TRAILKEEP_SNAPSHOT'\" "
                                 "-o accounts -c 'SELECT aid, abalance FROM pgbench_accounts' -c '\\o "
                                 "history' -c 'SELECT aid, delta FROM pgbench_history' "
                                 "&& printf $TRAILKEEP_CSN",
                                 source.url())},
                    {.folder = folder.path()});
  ASSERT_THAT(midway, succeeds());
  chain.kill_at_random(20);
  writers.signal(SIGKILL);
  writers.wait();
  ASSERT_TRUE(eventually([&] {
    return source.rows("SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgbench'").empty();
  }));

  EXPECT_TRUE(eventually([&] {
    return digest(fixture.db, "pgbench_history") == digest(source, "pgbench_history");
  })) << chain.logs();
  for (const char* table : {"pgbench_accounts", "pgbench_branches", "pgbench_tellers"}) expect_equal(table);
  EXPECT_TRUE(pairs_in_json(as_of("pgbench_accounts", midway.out).out, "aid", "abalance") ==
              lines_of_text(contents_of(folder / "accounts")));
  EXPECT_TRUE(pairs_in_json(as_of("pgbench_history", midway.out).out, "aid", "delta") ==
              lines_of_text(contents_of(folder / "history")));
  EXPECT_EQ(fixture.value("SELECT count(*) FROM audit.pgbench_accounts WHERE _op = 'snapshot'"), "100000");
  EXPECT_THAT(fixture.call({"verify"}), succeeds());
}

// The page's shell blocks, with its usual names for the server and the program.
TEST(Tutorial, ItsCommandsLeadToAnAsOfAnswer) {
  std::string script;
  bool is_shell = false;
  std::istringstream page(contents_of(source_path("docs/tutorial.md")));
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      is_shell = line == "```sh";
    } else if (is_shell) {
      script += line + "\n";
    }
  }
  const Scratch folder;
  const Database server(logical_server());
  const Outcome outcome =
      run({"bash", "-ec", script},
          {{"PGHOST=127.0.0.1", "PGUSER=postgres", "PGPORT=" + server.rows("SHOW port").at(0),
            fmt::format("PATH={}:{}", folder_of(program_path("trailkeep")), std::getenv("PATH"))},
           folder.path()});
  EXPECT_THAT(outcome, succeeds({R"({"id":"1","item":"kettle","price":"25.00"})",
                                 R"({"id":"2","item":"lamp","price":"40.00"})"}));
}

}  // namespace
}  // namespace trailkeep::test
