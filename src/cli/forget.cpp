#include <memory>

#include "commands.h"
#include "confirmation.h"
#include "group_arguments.h"
#include "printed_arguments.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/repair.h"

namespace trailkeep::cli {
namespace {

struct ForgetArguments {
  GroupArguments group;
  std::string other;
  std::string table;
  Confirmation confirmation;
};

void forget_group(const ForgetArguments& arguments) {
  std::optional<TableName> table;
  if (!arguments.table.empty()) table = table_argument(arguments.table).target_for({});
  operations::forget(arguments.group.load(), {}, to_lower(arguments.other), table, arguments.confirmation);
  fmt::print("Done.\n");
}

}  // namespace

void add_forget(Command program) {
  const auto arguments = std::make_shared<ForgetArguments>();
  Command command = program.subcommand("forget", "Say that another group of the target has stopped for good");
  arguments->group.declare(command);
  command.argument("GROUP", arguments->other, "The other group's name")
      .option("--table", "TABLE", arguments->table, "Forget only what it wrote to this table of the target");
  arguments->confirmation.declare(command);
  command.examples("  trailkeep forget orders.yaml orders_old").action([arguments] {
    forget_group(*arguments);
  });
}

}  // namespace trailkeep::cli
