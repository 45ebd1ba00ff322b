#include "trailkeep/operations/report.h"

#include <unistd.h>

#include <sstream>

#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/log_copy.h"
#include "trailkeep/operations/wording.h"
#include "trailkeep/params/load.h"

namespace trailkeep::operations {
namespace {

constexpr std::string_view kReportHeading = "=== trailkeep ";
constexpr size_t kLargestReport = size_t{64} << 20;

}  // namespace

std::string report_path(const params::GroupSpec& group) {
  return join_path(group.state_dir, group.name + ".report");
}

void begin_report(const params::GroupSpec& group) {
  std::string heading =
      fmt::format("{}{}, group {}, process {}, {}\nTime zone: {}\nSource character set: {}\nParameters:\n",
                  kReportHeading, TRAILKEEP_VERSION, group.name, getpid(), time_text(real_clock().now()),
                  group.time_zone.empty() ? "UTC" : group.time_zone,
                  group.source_charset.empty() ? "the trail's" : group.source_charset);
  std::istringstream parameters(params::to_yaml(group));
  for (std::string line; std::getline(parameters, line);) heading += "  " + line + "\n";
  try {
    real_files().make_folders(group.state_dir);
    real_files().open_append(report_path(group))->append(heading);
    log::copy_to_file(report_path(group));
  } catch (const Error& error) {
    log::warn("{}; this run has no report file", error.what());
  }
}

std::vector<std::string> read_report(const params::GroupSpec& group, bool all_runs) {
  const auto text = read_file(real_files(), report_path(group), kLargestReport);
  if (!text)
    fail(ExitCode::Config, "group {} has not run here: there is no {}", group.name, report_path(group));
  std::vector<std::string> lines;
  std::istringstream stream(*text);
  for (std::string line; std::getline(stream, line);) {
    if (!all_runs && line.starts_with(kReportHeading)) lines.clear();
    lines.push_back(line);
  }
  return lines;
}

}  // namespace trailkeep::operations
