#include <memory>

#include "commands.h"
#include "group_arguments.h"
#include "producers.h"
#include "trailkeep/daemon/daemon.h"

namespace trailkeep::cli {
namespace {

struct RunArguments {
  GroupArguments group;
  bool once = false;
  StartCsnArguments csn;
};

void run_group(const RunArguments& arguments) {
  const apply::StartPoint start = arguments.csn.get();
  auto group = arguments.group.load_any();
  // So one systemd unit serves every kind of group.
  if (group->role() != params::Role::Replicat && !start.is_set()) return run_producer(*group, arguments.once);
  daemon::run_replicat(params::with_role<params::ReplicatSpec>(std::move(group)), {arguments.once, start});
}

}  // namespace

void add_run(Command program) {
  const auto arguments = std::make_shared<RunArguments>();
  Command command =
      program.subcommand("run", "Apply a group's trail to its target, and follow it as it grows");
  arguments->group.declare(command);
  arguments->csn.declare(command);
  command.flag("--once", arguments->once, "Apply the whole transactions now in the trail, and exit")
      .examples(
          "  trailkeep run orders.yaml\n"
          "  trailkeep run dirprm/rep1.prm --once --trail dirdat/tr --target postgresql://db/warehouse")
      .action([arguments] { run_group(*arguments); });
}

}  // namespace trailkeep::cli
