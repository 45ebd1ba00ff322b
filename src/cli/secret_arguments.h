#pragma once

#include <string>
#include <vector>

namespace trailkeep::cli {

// The program's arguments, which may hold passwords.
class SecretArguments {
 public:
  // Overwrites what a process list must not show: passwords, and the command of --export.
  SecretArguments(int argc, char** argv);

  // As they were given, without the program's name.
  const std::vector<std::string>& words() const { return words_; }
  // For a message that may quote one of them.
  std::string without_passwords(std::string message) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace trailkeep::cli
