#include <memory>

#include "commands.h"
#include "dump_output.h"
#include "group_arguments.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/quoted_text.h"
#include "trailkeep/base/text.h"
#include "trailkeep/offline/retry.h"

namespace trailkeep::cli {
namespace {

struct ExceptionsArguments {
  GroupArguments group;
  bool all = false;
  bool json = false;
  bool overwrite = false;
  std::vector<uint64_t> ids;
};

std::string headline(const apply::Exception& exception) {
  return printable(fmt::format("{}: {} on {} to {}", exception.id, exception.operation, exception.source,
                               exception.target.text()));
}

void list_exceptions(const ExceptionsArguments& arguments) {
  const params::ReplicatSpec group = arguments.group.load();
  const auto target = target::connect(apply::read_only_login_for(group));
  bool any = false;
  apply::ExceptionTable(*target, group.name).visit(0, std::nullopt, [&](const apply::Exception& exception) {
    if (exception.closed_at && !arguments.all) return true;
    any = true;
    if (arguments.json) {
      std::string line = to_json(exception);
      escape_json_controls(line);
      write_to_standard_output(line + "\n");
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
  if (arguments.all != arguments.ids.empty()) fail(errors::kUsage, "give --id N, or --all");
  using Conflicts = offline::RetryRequest::Conflicts;
  const offline::RetryRequest request{{arguments.ids.begin(), arguments.ids.end()},
                                      arguments.overwrite ? Conflicts::Overwrite : Conflicts::Refuse};
  uint64_t failed = 0;
  offline::retry_exceptions(
      arguments.group.load(), {}, request,
      [&](const apply::Exception& exception, const offline::RetryResult& result) {
        failed += result.done ? 0 : 1;
        fmt::print("{}: {} {}\n", headline(exception),
                   result.done ? "done, under" : "not applied:", log::safe_lines(result.outcome));
      });
  if (failed > 0) fail(errors::kRetryFailed, "exceptions that were not applied: {}", failed);
}

void dismiss_exceptions(const ExceptionsArguments& arguments) {
  if (arguments.ids.empty()) fail(errors::kUsage, "give --id N");
  offline::dismiss_exceptions(arguments.group.load(), {}, {arguments.ids.begin(), arguments.ids.end()});
  fmt::print("Dismissed. `trailkeep exceptions list --all` still shows what was not applied.\n");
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
      parent.subcommand("retry", "Apply discarded changes now, unless that would undo a later change");
  arguments->group.declare(retry);
  retry.option("--id", "N", arguments->ids, "This exception; may be repeated")
      .flag("--all", arguments->all, "Every open exception, in order")
      .flag("--overwrite", arguments->overwrite, "Also where the row has changed since, or may have")
      .examples("  trailkeep exceptions retry orders.yaml --id 12")
      .action([arguments] { retry_exceptions(*arguments); });

  Command dismiss = parent.subcommand("dismiss", "Close discarded changes without applying them");
  arguments->group.declare(dismiss);
  dismiss.option("--id", "N", arguments->ids, "This exception; may be repeated")
      .examples("  trailkeep exceptions dismiss orders.yaml --id 12")
      .action([arguments] { dismiss_exceptions(*arguments); });
}

}  // namespace trailkeep::cli
