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

std::string heading_for(const params::GroupSpec& group) {
  const auto* replicat = group.as<params::ReplicatSpec>();
  std::string heading =
      fmt::format("{}{}, group {}, process {}, {}\nTime zone: {}\nSource character set: {}\nParameters:\n",
                  kReportHeading, TRAILKEEP_VERSION, group.name, getpid(), time_text(real_clock().now()),
                  replicat && !replicat->time_zone.empty() ? replicat->time_zone : "UTC",
                  replicat && !replicat->source.charset.empty() ? replicat->source.charset : "the trail's");
  std::istringstream parameters(replicat ? params::to_yaml(*replicat) : "see " + group.file);
  for (std::string line; std::getline(parameters, line);) heading += "  " + line + "\n";
  return heading;
}

enum class Heading { Always, IfFileIsNew };

void open_report(const params::GroupSpec& group, Heading heading) {
  try {
    real_files().make_folders(group.state_dir);
    const auto file = real_files().open_append(report_path(group));
    if (heading == Heading::Always || file->size() == 0) file->append(heading_for(group));
    log::copy_to_file(report_path(group));
  } catch (const Error& error) {
    log::warn("{}; this run has no report file", error.what());
  }
}

// What its heading holds. A standby that started later may write to the same file.
std::string mark_of_writer(const params::GroupSpec& group) {
  try {
    const std::optional<uint64_t> pid = read_status_file(group).value_or(Status()).pid;
    return pid ? fmt::format(", process {},", *pid) : "";
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

std::string report_path(const params::GroupSpec& group) {
  return join_path(group.state_dir, group.name + ".report");
}

void begin_report(const params::GroupSpec& group) { open_report(group, Heading::Always); }

void reopen_report(const params::GroupSpec& group) { open_report(group, Heading::IfFileIsNew); }

std::vector<std::string> read_report(const params::GroupSpec& group, Runs runs) {
  const auto text = read_file(real_files(), report_path(group), kLargestReport);
  if (!text)
    fail(errors::kNoSuchGroup, "group {} has not run here: there is no {}", group.name, report_path(group));
  const std::string mark = mark_of_writer(group);
  std::vector<std::string> lines;
  std::istringstream stream(*text);
  for (std::string line; std::getline(stream, line);) {
    if (runs == Runs::Latest && line.starts_with(kReportHeading) && line.find(mark) != std::string::npos)
      lines.clear();
    lines.push_back(line);
  }
  return lines;
}

}  // namespace trailkeep::operations
