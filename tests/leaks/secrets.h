#pragma once

#include <sys/stat.h>

#include "fixture/fixture.h"

namespace trailkeep::test {

// Each password and row value of these tests holds one of these.
inline const std::string kPassword = "hunter2";
inline const std::string kText = "topsecret";
inline const std::string kNumber = "987654321";

// Matches text that has none of them, in any case or in hex.
testing::Matcher<const std::string&> keeps_secrets();
// Likewise for all that a process wrote, if it also ended as exits() says.
testing::Matcher<const Outcome&> exits_discreetly(int code, const std::vector<std::string>& pieces = {});

// The URL of a new user who needs a password, with `password` in it. SQLite has no users.
std::string url_with(const Database& database, const std::string& password);

// What `ps` shows of a process.
std::string command_line_of(pid_t process);

// Looks at all that a running group tells: its log, its command line, its monitor and its control socket.
void expect_discreet(const Process& daemon, int monitor_port, const std::string& state_dir);
// Looks at each file of a state folder, but for the discards.
void expect_discreet_files(const std::string& state_dir);
// Nobody else may use the folder, or anything in it.
void expect_private(const std::string& folder);

// While it lives, what a program creates is open to all unless the program sees to it.
struct OpenUmask {
  mode_t before = umask(0);
  ~OpenUmask() { umask(before); }
};

}  // namespace trailkeep::test
