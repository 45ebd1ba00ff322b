#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trailkeep/base/error.h"
#include "trailkeep/base/exit_code.h"

namespace CLI {
class App;
}

namespace trailkeep::cli {

enum class Presence { Required, Optional };

// A command's arguments and action. It fronts CLI11, whose header takes longer to compile than any command.
// Variables given to it must live until the action has run.
class Command {
 public:
  // What --help says of a command, as data.
  struct Outline {
    struct Option {
      std::vector<std::string> names;  // none for an argument
      std::string value;               // empty for a flag
      std::string help;
      bool required = false;
    };

    std::string name;  // with the words before it
    std::string help;
    std::string examples;
    std::string version;
    std::vector<Option> options;
    std::vector<Outline> commands;
  };

  explicit Command(CLI::App& app) : app_(&app) {}

  Command subcommand(const std::string& name, const std::string& help);
  // Shown at the end of --help.
  Command& examples(const std::string& text);

  // By position.
  Command& argument(const std::string& name, std::string& into, const std::string& help,
                    Presence presence = Presence::Required);
  Command& arguments(const std::string& name, std::vector<std::string>& into, const std::string& help);

  Command& flag(const std::string& name, bool& into, const std::string& help);
  // `what` names the value in --help, as in FILE.
  Command& option(const std::string& name, const std::string& what, std::string& into,
                  const std::string& help);
  Command& option(const std::string& name, const std::string& what, std::optional<uint64_t>& into,
                  const std::string& help);
  // May be repeated.
  Command& option(const std::string& name, const std::string& what, std::vector<std::string>& into,
                  const std::string& help);

  Command& option(const std::string& name, const std::string& what, std::vector<uint64_t>& into,
                  const std::string& help);

  // An action that does not succeed throws Error.
  void action(std::function<void()> run);

  Outline outline() const;

 private:
  CLI::App* app_;
};

// Runs the command that the arguments name, from those that `declare` adds, and reports any error.
ExitCode run_command_line(int argc, char** argv, const std::function<void(Command)>& declare);

}  // namespace trailkeep::cli
