#include <memory>

#include "commands.h"
#include "dump_output.h"
#include "group_arguments.h"
#include "trailkeep/apply/retry.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {
namespace {

struct ExceptionsArguments {
  GroupArguments group;
  bool all = false;
  bool json = false;
  std::vector<uint64_t> ids;
};

std::string headline(const apply::Exception& exception) {
  return printable(fmt::format("{}: {} on {} to {}", exception.id, exception.operation, exception.source,
                               exception.target));
}

void list_exceptions(const ExceptionsArguments& arguments) {
  const params::GroupSpec group = arguments.group.load();
  const auto target = target::connect(apply::read_only_login_for(group));
  bool any = false;
  apply::ExceptionTable(*target, group.name).visit(0, std::nullopt, [&](const apply::Exception& exception) {
    if (exception.closed_at && !arguments.all) return true;
    any = true;
    if (arguments.json) {
      write_to_standard_output(to_json(exception) + "\n");
    } else {
      fmt::print("{}\n  {}\n  at file {}, RBA {}, CSN {}; discarded {}{}\n", headline(exception),
                 printable(exception.message), exception.position.seqno, exception.position.rba,
                 printable(exception.csn), to_iso(exception.recorded_at),
                 exception.closed_at ? ", " + how_closed(exception) : "");
    }
    return true;
  });
  if (!any && !arguments.json) fmt::print("group {} has no open exceptions\n", group.name);
}

void retry_exceptions(const ExceptionsArguments& arguments) {
  if (arguments.all != arguments.ids.empty()) fail(ExitCode::Usage, "give --id N, or --all");
  uint64_t failed = 0;
  apply::retry_exceptions(arguments.group.load(), {}, {arguments.ids.begin(), arguments.ids.end()},
                          [&](const apply::Exception& exception, const apply::RetryResult& result) {
                            failed += result.done ? 0 : 1;
                            fmt::print(
                                "{}: {} {}\n", headline(exception),
                                result.done ? "done, under" : "not applied:", printable(result.outcome));
                          });
  if (failed > 0) fail(ExitCode::Data, "exceptions that were not applied: {}", failed);
}

}  // namespace

void add_exceptions(Command program) {
  const auto arguments = std::make_shared<ExceptionsArguments>();
  Command parent = program.subcommand("exceptions", "Show discarded changes, or apply them");

  Command list = parent.subcommand("list", "Show the discarded changes that are still to be dealt with");
  arguments->group.declare(list);
  list.flag("--all", arguments->all, "Also those that have been closed since")
      .flag("--json", arguments->json, "A line of JSON for each, with its row values")
      .action([arguments] { list_exceptions(*arguments); });

  Command retry =
      parent.subcommand("retry", "Apply discarded changes now, on top of whatever has changed since");
  arguments->group.declare(retry);
  retry.option("--id", "N", arguments->ids, "This exception; may be repeated")
      .flag("--all", arguments->all, "Every open exception, in order")
      .examples("  trailkeep exceptions retry orders.yaml --id 12")
      .action([arguments] { retry_exceptions(*arguments); });
}

}  // namespace trailkeep::cli
