#include <memory>

#include "commands.h"
#include "group_arguments.h"
#include "trailkeep/daemon/daemon.h"

namespace trailkeep::cli {
namespace {

struct RunArguments {
  GroupArguments group;
  bool once = false;
  std::string at_csn;
  std::string after_csn;
};

void run_group(const RunArguments& arguments) {
  if (!arguments.at_csn.empty() && !arguments.after_csn.empty())
    fail(ExitCode::Usage, "give --atcsn or --aftercsn, not both");
  daemon::RunOptions options{.once = arguments.once};
  if (!arguments.at_csn.empty()) options.start = {csn_argument(arguments.at_csn), false};
  if (!arguments.after_csn.empty()) options.start = {csn_argument(arguments.after_csn), true};
  daemon::run_group(arguments.group.load(), options);
}

}  // namespace

void add_run(Command program) {
  const auto arguments = std::make_shared<RunArguments>();
  Command command =
      program.subcommand("run", "Apply a group's trail to its target, and follow it as it grows");
  arguments->group.declare(command);
  command.flag("--once", arguments->once, "Apply the whole transactions now in the trail, and exit")
      .option("--atcsn", "CSN", arguments->at_csn, "Pass over transactions before this CSN")
      .option("--aftercsn", "CSN", arguments->after_csn,
              "Pass over transactions up to and including this CSN")
      .examples(
          "  trailkeep run orders.yaml\n"
          "  trailkeep run dirprm/rep1.prm --once --trail dirdat/tr --target postgresql://db/warehouse")
      .action([arguments] { run_group(*arguments); });
}

}  // namespace trailkeep::cli
