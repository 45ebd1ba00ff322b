#include <fmt/format.h>

#include <sstream>

#include "commands.h"

namespace trailkeep::cli {
namespace {

constexpr std::string_view kManualPage = R"(.TH TRAILKEEP 1 "" "{version}" "User Commands"
.SH NAME
trailkeep \- apply GoldenGate trail files to PostgreSQL, SQLite or MySQL, exactly once
.SH SYNOPSIS
.B trailkeep
.I COMMAND
.RI [ OPTION ]...
.SH DESCRIPTION
trailkeep follows a trail and applies each change as history rows, as a replica, or both in one commit.
A group is one trail, one target and the maps between them.
.I PARAMS
is the group's YAML or .prm file, or the name of a group in the configuration folder.
.SH COMMANDS
{commands}.SH EXIT STATUS
.TP
0
Success.
.TP
64
A mistake on the command line, or a change that was not confirmed.
.TP
65
Bad or unsupported data.
.TP
66
A trail file is missing.
.TP
70
A bug.
.TP
75
Try again later.
.TP
78
A mistake in the group's file, the target's tables or the privileges.
.SH ENVIRONMENT
.TP
.B TRAILKEEP_CONFIG_DIR
The configuration folder, in place of /etc/trailkeep.
.TP
.B TRAILKEEP_DEBUG
If set, standard error also gets what is skipped quietly, such as the errors that a SQLEXEC ignores.
.SH FILES
.TP
.I /etc/trailkeep/GROUP.yaml
What the unit trailkeep@GROUP runs.
.TP
.I /etc/credstore/trailkeep.GROUP.password
Its password for the target.
.TP
.I /var/lib/trailkeep
Its checkpoint copy, status, report, discards and control socket.
.SH SEE ALSO
.I /usr/share/doc/trailkeep/docs/operations.md
)";

// Safe also at the start of a line.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char byte : text) {
    out += byte == '-' ? "\\-" : byte == '\\' ? "\\e" : byte == '\'' ? "\\(aq" : std::string(1, byte);
  }
  return out;
}

std::string manual_entries(const Command::Outline& command) {
  std::string text;
  for (const Command::Outline& inner : command.commands) text += manual_entries(inner);
  if (!command.commands.empty()) return text;

  std::string usage = command.name;
  for (const Command::Outline::Option& option : command.options) {
    if (option.names.empty()) usage += option.required ? " " + option.value : " [" + option.value + "]";
    if (!option.names.empty() && option.names.back() == "--help") continue;
    text +=
        fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(fmt::to_string(fmt::join(option.names, ", "))),
                    option.names.empty() ? "" : " ", roff(option.value), roff(option.help));
  }
  std::string examples;
  std::istringstream lines(command.examples);
  for (std::string line; std::getline(lines, line);) examples += roff(line) + "\n";
  return fmt::format(".SS {}\n{}.\n{}.PP\n.EX\n{}.EE\n", roff(usage), roff(command.help), text, examples);
}

}  // namespace

void add_manual(Command program) {
  program.subcommand("manual", "Print the man page")
      .examples("  trailkeep manual | man -l -")
      .action([program] {
        const Command::Outline outline = program.outline();
        fmt::print(kManualPage, fmt::arg("version", outline.version),
                   fmt::arg("commands", manual_entries(outline)));
      });
}

}  // namespace trailkeep::cli
