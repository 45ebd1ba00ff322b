#include <memory>

#include "commands.h"
#include "status_output.h"
#include "trailkeep/operations/control.h"

namespace trailkeep::cli {

void add_stop(Command program) {
  const auto arguments = std::make_shared<StatusArguments>();
  Command command =
      program.subcommand("stop", "Stop a group's processes on this host, and wait for them to end");
  arguments->declare(command);
  command.examples("  trailkeep stop orders").action([arguments] {
    const auto loaded = arguments->group.load_any();
    const params::GroupSpec& group = *loaded;
    const size_t stopped = operations::stop_group(group);
    arguments->show(operations::status_of(group), [&] {
      if (stopped == 0) fmt::print("It was not running here.\n");
    });
  });
}

}  // namespace trailkeep::cli
