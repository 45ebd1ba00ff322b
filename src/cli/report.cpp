#include "trailkeep/operations/report.h"

#include <boost/json.hpp>
#include <memory>

#include "commands.h"
#include "group_arguments.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {
namespace {

struct ReportArguments {
  GroupArguments group;
  bool all = false;
  bool json = false;
};

void show_report(const ReportArguments& arguments) {
  const auto loaded = arguments.group.load_any();
  const params::GroupSpec& group = *loaded;
  const std::vector<std::string> lines =
      operations::read_report(group, arguments.all ? operations::Runs::All : operations::Runs::Latest);
  if (!arguments.json) {
    for (const std::string& line : lines) fmt::print("{}\n", printable(line));
    return;
  }
  boost::json::array printed;
  for (const std::string& line : lines) printed.emplace_back(printable(line));
  const boost::json::object report = {{"format", 1},
                                      {"group", group.name},
                                      {"file", printable(operations::report_path(group))},
                                      {"lines", printed}};
  fmt::print("{}\n", boost::json::serialize(report));
}

}  // namespace

void add_report(Command program) {
  const auto arguments = std::make_shared<ReportArguments>();
  Command command =
      program.subcommand("report", "Show the parameters, maps, files and log of a group's latest run");
  arguments->group.declare(command);
  command.flag("--all", arguments->all, "Earlier runs too")
      .flag("--json", arguments->json, "Print the lines in one JSON object")
      .examples("  trailkeep report orders | less")
      .action([arguments] { show_report(*arguments); });
}

}  // namespace trailkeep::cli
