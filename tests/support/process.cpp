#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

namespace trailkeep::test {

Process::Process(const std::vector<std::string>& command, const Launch& launch) {
  std::vector<std::string> words = {"env"};
  if (!launch.folder.empty()) words.push_back("--chdir=" + launch.folder);
  words.insert(words.end(), launch.environment.begin(), launch.environment.end());
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, output_.write("err", "").c_str(), O_WRONLY, 0);
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command.front());
}

Process::~Process() {
  if (outcome_) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (!outcome_) kill(id_, number);
}

bool Process::running() {
  int status = 0;
  if (!outcome_ && waitpid(id_, &status, WNOHANG) == id_) {
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    outcome_ = Outcome{code, out_so_far(), err_so_far()};
  }
  return !outcome_;
}

std::string Process::out_so_far() const { return contents_of(output_ / "out"); }

std::string Process::err_so_far() const { return contents_of(output_ / "err"); }

Outcome Process::wait(std::chrono::seconds limit) {
  if (!eventually([this] { return !running(); }, limit)) {
    signal(SIGKILL);
    throw std::runtime_error("the process did not end; it wrote:\n" + err_so_far());
  }
  return *outcome_;
}

Outcome run(const std::vector<std::string>& command, const Launch& launch) {
  return Process(command, launch).wait();
}

Outcome run_trailkeep(std::vector<std::string> arguments, const Launch& launch) {
  arguments.insert(arguments.begin(), program_path("trailkeep"));
  return run(arguments, launch);
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace trailkeep::test
