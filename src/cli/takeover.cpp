#include <memory>

#include "commands.h"
#include "confirmation.h"
#include "group_arguments.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/repair.h"

namespace trailkeep::cli {
namespace {

struct TakeoverArguments {
  GroupArguments group;
  std::string other;
  Confirmation confirmation;
};

void take_over_group(const TakeoverArguments& arguments) {
  operations::take_over(arguments.group.load(), {}, to_lower(arguments.other), arguments.confirmation);
  fmt::print("Done. Start the group.\n");
}

}  // namespace

void add_takeover(Command program) {
  const auto arguments = std::make_shared<TakeoverArguments>();
  Command command = program.subcommand("takeover", "Continue another group's maps from where it stopped");
  arguments->group.declare(command);
  command.argument("GROUP", arguments->other, "The other group's name");
  arguments->confirmation.declare(command);
  command.examples("  trailkeep takeover new.yaml old").action([arguments] { take_over_group(*arguments); });
}

}  // namespace trailkeep::cli
