#include <memory>
#include <numeric>

#include "commands.h"
#include "status_output.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/control.h"

namespace trailkeep::cli {
namespace {

using mapping::Count;

struct StatsArguments {
  StatusArguments status;
  bool reset = false;
};

void print_table_counts(const operations::TableCounts& table) {
  fmt::print("\nReplicating from {} to {}\n", printable(table.source), printable(table.target));
  const std::array periods = {&table.total, &table.daily, &table.hourly, &table.latest};
  std::vector<std::vector<std::string>> rows = {{"", "Total", "Daily", "Hourly", "Latest"}};
  const auto add_row = [&](const std::string& label, Count first, Count last) {
    std::vector<std::string>& row = rows.emplace_back(1, "  " + label);
    for (const mapping::Counts* counts : periods) {
      const auto* values = counts->values.data();
      row.push_back(std::to_string(std::accumulate(values + static_cast<size_t>(first),
                                                   values + static_cast<size_t>(last) + 1, uint64_t{0})));
    }
  };
  for (auto i = static_cast<size_t>(Count::Inserts); i < mapping::kCountNames.size(); ++i) {
    const auto count = static_cast<Count>(i);
    if (count <= Count::Deletes || count == Count::Discarded || table.total[count] > 0)
      add_row(operations::count_label(i), count, count);
    if (count == Count::ErrorsIgnored) add_row("operations", Count::Inserts, count);
  }
  print_table(rows, 1);
}

void print_stats(const operations::Status& status) {
  const auto listed = [](const mapping::Counts& counts) {
    const std::string list = operations::list_counts(counts, Count::Transactions, Count::ReplacedCharacters);
    return list.empty() ? "nothing" : list;
  };
  print_facts({{"Since It Began", listed(status.totals)}});
  if (!status.started_at) return;
  print_facts(
      {{"Last Started", operations::time_text(*status.started_at)}, {"Since Then", listed(status.counts)}});
  if (status.reset_at > status.started_at)
    print_facts({{"Latest Reset", operations::time_text(*status.reset_at)}});
  for (const operations::TableCounts& table : status.tables) print_table_counts(table);
}

}  // namespace

void add_stats(Command program) {
  const auto arguments = std::make_shared<StatsArguments>();
  Command command = program.subcommand("stats", "Show what became of a group's changes, for each table");
  arguments->status.declare(command);
  command.flag("--reset", arguments->reset, "Then start a running group's Latest counts from zero")
      .examples("  trailkeep stats orders\n  trailkeep stats orders --json | jq .totals")
      .action([arguments] {
        const params::ReplicatSpec group = arguments->status.group.load();
        const operations::Status status = operations::status_of(group);
        if (arguments->reset) operations::reset_counts(group);
        arguments->status.show(status, [&] { print_stats(status); });
      });
}

}  // namespace trailkeep::cli
