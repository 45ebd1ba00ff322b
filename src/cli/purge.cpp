#include "trailkeep/operations/purge.h"

#include <fmt/format.h>

#include <memory>

#include "commands.h"
#include "confirmation.h"
#include "group_arguments.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/installation.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::cli {
namespace {

struct PurgeArguments {
  GroupArguments group;
  std::vector<std::string> others;
  std::string keep;
  Confirmation confirmation;
};

void purge_trail(const PurgeArguments& arguments) {
  const auto loaded = arguments.group.load_any();
  params::GroupSpec& group = *loaded;
  try {
    if (!arguments.keep.empty()) group.purge.keep = params::parse_duration(arguments.keep, "--keep");
  } catch (const Error& error) {
    throw Error(errors::kUsage, error.what());
  }
  for (const std::string& other : arguments.others)
    group.purge.group_files.push_back(operations::group_file_for(other));

  const operations::PurgePlan plan =
      operations::plan_purge(group, operations::IfTargetIsDown::GoByCheckpointFile);
  std::string limit =
      fmt::format("Groups asked: {}\n{}", fmt::join(plan.groups, ", "), printable(plan.why_no_more));
  for (const std::string& warning : plan.warnings) limit += "\nwarning: " + printable(warning);
  if (plan.files.empty()) return fmt::print("Nothing to purge.\n{}\n", limit);
  arguments.confirmation(
      fmt::format("To be removed: {}, {}, up to {}\n{}", operations::count_of(plan.files.size(), "file"),
                  operations::bytes_text(plan.bytes), printable(plan.files.back().path), limit));
  operations::purge(plan);
}

}  // namespace

void add_purge(Command program) {
  const auto arguments = std::make_shared<PurgeArguments>();
  Command command = program.subcommand("purge", "Remove the trail files that every group is past");
  arguments->group.declare(command);
  command
      .option("--with", "PARAMS", arguments->others, "Another group that reads this trail; may be repeated")
      .option("--keep", "TIME", arguments->keep,
              "Keep files written within this time; by default the file's, or 24 hours");
  arguments->confirmation.declare(command);
  command
      .examples(
          "  trailkeep purge orders\n  trailkeep purge orders --with /srv/dw/dw.yaml --keep '3 days' --yes")
      .action([arguments] { purge_trail(*arguments); });
}

}  // namespace trailkeep::cli
