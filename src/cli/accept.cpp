#include <memory>

#include "commands.h"
#include "confirmation.h"
#include "group_arguments.h"
#include "printed_arguments.h"
#include "trailkeep/operations/repair.h"

namespace trailkeep::cli {
namespace {

struct AcceptArguments {
  GroupArguments group;
  std::string table;
  Confirmation confirmation;
};

void accept_table(const AcceptArguments& arguments) {
  operations::accept(arguments.group.load(), {}, table_argument(arguments.table), arguments.confirmation);
  fmt::print("Done. Start the group again.\n");
}

}  // namespace

void add_accept(Command program) {
  const auto arguments = std::make_shared<AcceptArguments>();
  Command command = program.subcommand(
      "accept", "Accept a change to a source table that the group could not tell from a harmful one");
  arguments->group.declare(command);
  command.argument("TABLE", arguments->table, "The source table, as in SHOP.PEOPLE");
  arguments->confirmation.declare(command);
  command.examples("  trailkeep accept people.yaml SHOP.PEOPLE").action([arguments] {
    accept_table(*arguments);
  });
}

}  // namespace trailkeep::cli
