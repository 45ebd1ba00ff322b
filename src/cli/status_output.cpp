#include "status_output.h"

#include <fmt/format.h>

#include <sstream>

#include "dump_output.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {

void StatusArguments::declare(Command& command, Presence params) {
  group.declare(command, params);
  command.flag("--json", json, "Print the group's whole status as a line of JSON");
}

void StatusArguments::show(const operations::Status& status, const std::function<void()>& print) const {
  if (json) return write_to_standard_output(to_json(status) + "\n");
  fmt::print("{} {}   Status {}\n", to_upper(status.program), to_upper(status.group),
             to_upper(name_of(status.state)));
  print();
  if (!status.reason.empty()) fmt::print("\n");
  std::istringstream reason(
      status.error_code.empty() ? status.reason : fmt::format("[{}] {}", status.error_code, status.reason));
  for (std::string line; std::getline(reason, line);) fmt::print("{}\n", printable(line));
  for (const std::string& warning : status.warnings) fmt::print("warning: {}\n", printable(warning));
}

void print_facts(const std::vector<operations::Fact>& facts) {
  for (const operations::Fact& fact : facts) fmt::print("{:<21}{}\n", fact.label, fact.text);
}

void print_table(const std::vector<std::vector<std::string>>& rows, size_t text_columns) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], count_characters(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - count_characters(row[i]), ' ');
      line += (i < text_columns ? row[i] + padding : padding + row[i]) + "   ";
    }
    fmt::print("{}\n", trim_trailing_spaces(line));
  }
}

}  // namespace trailkeep::cli
