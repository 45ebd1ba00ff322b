#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/scratch.h"

namespace trailkeep::test {

struct Outcome {
  int exit_code = 0;  // 128 + n after signal n
  std::string out;
  std::string err;
};

struct Launch {
  std::vector<std::string> environment;  // NAME=value, on top of ours
  std::string folder;
};

// A child process, killed if it is still running at the end.
class Process {
 public:
  explicit Process(const std::vector<std::string>& command, const Launch& launch = {});
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;
  bool running();
  std::string out_so_far() const;
  std::string err_so_far() const;
  // Kills it and throws if it takes longer than `limit`.
  Outcome wait(std::chrono::seconds limit = std::chrono::seconds(120));

 private:
  Scratch output_;
  pid_t id_ = 0;
  std::optional<Outcome> outcome_;
};

Outcome run(const std::vector<std::string>& command, const Launch& launch = {});
// Runs the built program with these arguments.
Outcome run_trailkeep(std::vector<std::string> arguments, const Launch& launch = {});

// Polls until `condition` holds; false if it does not within `limit`.
bool eventually(const std::function<bool()>& condition,
                std::chrono::seconds limit = std::chrono::seconds(60));

}  // namespace trailkeep::test
