#include "leaks/secrets.h"

#include <fmt/core.h>

#include <filesystem>

#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

namespace fs = std::filesystem;

MATCHER(KeepsSecrets, "holds no password and no row value") {
  const std::string lower = to_lower(printable(arg));
  for (const std::string& secret : {kPassword, kText, kNumber}) {
    for (const std::string& spelling : {secret, to_lower(to_hex(secret))}) {
      if (lower.find(spelling) != std::string::npos) return false;
    }
  }
  return true;
}

std::string fetched(Lines options) {
  options.insert(options.begin(), {"curl", "-sf", "--noproxy", "*"});
  const Outcome outcome = run(options);
  EXPECT_THAT(outcome, succeeds()) << options.back();
  return outcome.out;
}

}  // namespace

testing::Matcher<const std::string&> keeps_secrets() { return KeepsSecrets(); }

testing::Matcher<const Outcome&> exits_discreetly(int code, const std::vector<std::string>& pieces) {
  return testing::AllOf(exits(code, pieces), testing::Field(&Outcome::out, keeps_secrets()),
                        testing::Field(&Outcome::err, keeps_secrets()));
}

std::string url_with(const Database& database, const std::string& password) {
  if (database.engine() == Engine::Sqlite) return database.url();
  database.exec(
      fmt::format(fmt::runtime(database.engine() == Engine::MySql
                                   ? "create user if not exists password_user identified by '{}'; grant all "
                                     "on *.* to password_user"
                                   : "do $$ begin create role password_user superuser login password '{}';"
                                     "exception when duplicate_object then null; end $$"),
                  kPassword));
  return database.url_for("password_user:" + password);
}

std::string command_line_of(pid_t process) { return contents_of(fmt::format("/proc/{}/cmdline", process)); }

void expect_discreet(const Process& daemon, int monitor_port, const std::string& state_dir) {
  EXPECT_THAT(command_line_of(daemon.id()), testing::AllOf(testing::HasSubstr("trailkeep"), keeps_secrets()));
  const std::string monitor = fmt::format("http://127.0.0.1:{}/", monitor_port);
  const std::string status = fetched({monitor + "status.json"});
  EXPECT_THAT(status + fetched({monitor + "metrics"}), keeps_secrets());
  if (status.find(R"("program":"replicat")") != std::string::npos) {
    EXPECT_THAT(fetched({monitor}), keeps_secrets());
  }
  int sockets = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(state_dir)) {
    if (!entry.is_socket()) continue;
    ++sockets;
    EXPECT_THAT(fetched({"--unix-socket", entry.path(), "http://localhost/status"}), keeps_secrets());
  }
  EXPECT_EQ(sockets, 1);
  EXPECT_THAT(daemon.out_so_far() + daemon.err_so_far(), keeps_secrets());
  expect_private(state_dir);
}

void expect_discreet_files(const std::string& state_dir) {
  for (const fs::directory_entry& entry : fs::directory_iterator(state_dir)) {
    if (entry.is_regular_file() && entry.path().extension() != ".discards") {
      EXPECT_THAT(contents_of(entry.path()), keeps_secrets()) << entry;
    }
  }
  expect_private(state_dir);
}

void expect_private(const std::string& folder) {
  std::vector<fs::path> paths(fs::recursive_directory_iterator(folder), {});
  EXPECT_FALSE(paths.empty()) << folder;
  paths.emplace_back(folder);
  for (const fs::path& path : paths) {
    struct stat status {};
    // A running group replaces its files.
    if (stat(path.c_str(), &status) != 0) continue;
    EXPECT_EQ(status.st_mode & (S_IRWXG | S_IRWXO), 0U) << path;
  }
}

}  // namespace trailkeep::test
