#include "command_line.h"

#include <CLI/CLI.hpp>
#include <charconv>

#include "trailkeep/base/log.h"

namespace trailkeep::cli {
namespace {

// CLI11 would read 000000012, as copied from a trail file's name, as octal.
uint64_t whole_number(const std::string& option, const std::string& text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    throw CLI::ValidationError(option, "expected a whole number, not '" + text + "'");
  }
  return number;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& help) {
  app_->require_subcommand(1);
  return Command(*app_->add_subcommand(name, help));
}

Command& Command::examples(const std::string& text) {
  app_->footer("Examples:\n" + text);
  return *this;
}

Command& Command::argument(const std::string& name, std::string& into, const std::string& help) {
  app_->add_option(name, into, help)->required()->type_name("");
  return *this;
}

Command& Command::arguments(const std::string& name, std::vector<std::string>& into,
                            const std::string& help) {
  app_->add_option(name, into, help)->required()->type_name("");
  return *this;
}

Command& Command::flag(const std::string& name, bool& into, const std::string& help) {
  app_->add_flag(name, into, help);
  return *this;
}

Command& Command::option(const std::string& name, const std::string& what, std::string& into,
                         const std::string& help) {
  app_->add_option(name, into, help)->type_name(what);
  return *this;
}

Command& Command::option(const std::string& name, const std::string& what, std::optional<uint64_t>& into,
                         const std::string& help) {
  const auto store = [name, &into](const std::string& text) { into = whole_number(name, text); };
  app_->add_option_function<std::string>(name, store, help)->type_name(what);
  return *this;
}

Command& Command::option(const std::string& name, const std::string& what, std::vector<uint64_t>& into,
                         const std::string& help) {
  const auto store = [name, &into](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) into.push_back(whole_number(name, text));
  };
  app_->add_option_function<std::vector<std::string>>(name, store, help)
      ->type_name(what)
      ->allow_extra_args(false);
  return *this;
}

Command& Command::option(const std::string& name, const std::string& what, std::vector<std::string>& into,
                         const std::string& help) {
  app_->add_option(name, into, help)->type_name(what)->allow_extra_args(false);
  return *this;
}

void Command::action(std::function<void()> run) { app_->callback(std::move(run)); }

ExitCode run_command_line(int argc, char** argv, const std::function<void(Command)>& declare) {
  CLI::App app("Applies GoldenGate trail files to PostgreSQL, SQLite or MySQL, exactly once.", "trailkeep");
  try {
    app.set_version_flag("--version", "trailkeep " TRAILKEEP_VERSION);
    declare(Command(app));
    app.parse(argc, argv);
    return ExitCode::Ok;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::Ok : ExitCode::Usage;
  } catch (const Error& error) {
    log::write(log::Level::Error, error.what());
    return error.code();
  } catch (const std::exception& error) {
    log::write(log::Level::Error, fmt::format("internal error: {}", error.what()));
    return ExitCode::Bug;
  }
}

}  // namespace trailkeep::cli
