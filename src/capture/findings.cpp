#include "findings.h"

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep::capture {
namespace {

bool is_wanted_anywhere(const params::NamePattern& wanted, const Source::Tables& tables) {
  return std::ranges::any_of(tables.selected,
                             [&](const auto& entry) { return name_matches(wanted, entry.second.name); }) ||
         std::ranges::any_of(tables.without_columns,
                             [&](const TableName& name) { return name_matches(wanted, name); });
}

// Such an entry cannot be mistyped, and waits for the schema's first table.
bool names_a_whole_schema(const params::NamePattern& wanted, const Source::Tables& tables) {
  return wanted.parts.back().text == "*" &&
         std::ranges::any_of(tables.schemas, [&](const std::string& schema) {
           return name_matches(wanted, {schema, "*"});
         });
}

// The first of a captured table that the entry matches.
const Source::Partition* partition_matching(const params::NamePattern& pattern,
                                            const Source::Tables& tables) {
  const auto found = std::ranges::find_if(tables.partitions, [&](const Source::Partition& partition) {
    return tables.selected.contains(partition.root) && name_matches(pattern, partition.name);
  });
  return found == tables.partitions.end() ? nullptr : &*found;
}

}  // namespace

Findings::Findings(const Source::Tables& tables, const params::TableList& selected,
                   const Exclusions& exclusions) {
  for (const auto& [id, table] : tables.selected) {
    if (!table.obstacle.empty())
      obstacles.push_back(printable(fmt::format("table {} {}", table.name.text(), table.obstacle)));
  }
  for (const params::TableSelection& wanted : selected.tables) {
    if (is_wanted_anywhere(wanted.name, tables)) continue;
    if (names_a_whole_schema(wanted.name, tables)) {
      notes.push_back(fmt::format("{} matches no table yet", wanted.name.text()));
    } else {
      obstacles.push_back(
          fmt::format("the source has no table {}, or only a partition or an excluded table of that name",
                      wanted.name.text()));
    }
  }
  for (const auto& [child, parent] : tables.unselected_children) {
    obstacles.push_back(printable(fmt::format(
        "table {} also shows the rows of {}, which inherits from it; add that to tables, or to tableexclude",
        parent.text(), child.text())));
  }
  for (const TableName& name : tables.renamed_excluded) {
    withheld.push_back(printable(
        fmt::format("table {} is excluded by its earlier name, or that of a table that it inherits or was "
                    "detached from; add its name to tableexclude, or to capture it, to tables",
                    name.text())));
  }
  for (const TableName& name : tables.without_columns)
    notes.push_back(
        printable(fmt::format("table {} has no column; it is loaded once it has one", name.text())));
  for (const params::NamePattern& pattern : selected.excluded_tables) {
    const auto matched = exclusions.matches().find(pattern.text());
    if (matched == exclusions.matches().end() || matched->second.empty())
      notes.push_back(fmt::format("tableexclude {} matches no table at present", pattern.text()));
  }
}

void refuse_obstacles(const std::vector<std::string>& obstacles) {
  std::string lines;
  for (const std::string& obstacle : obstacles) lines += "\n  " + obstacle;
  if (!lines.empty())
    fail(errors::kNotReady, "not every table can be captured; fix it, or use tableexclude:{}", lines);
}

void refuse_idle_exclusions(const Source::Tables& tables, const params::TableList& selected,
                            const Exclusions& exclusions, const Exclusions::Matches& accepted) {
  for (const params::NamePattern& pattern : selected.excluded_tables) {
    if (accepted.contains(pattern.text())) continue;
    if (const Source::Partition* partition = partition_matching(pattern, tables))
      fail(errors::kSourceNotReady,
           "tableexclude {} cannot keep out partition {}, whose rows are captured as those of {}; exclude "
           "that table, or change the entry",
           pattern.text(), partition->name.text(), tables.selected.at(partition->root).name.text());
    if (!exclusions.matches().contains(pattern.text()))
      fail(errors::kExclusionUnmatched,
           "tableexclude {} matches no table of the source; correct it, or, if its tables are yet to come, "
           "create an empty one for this start",
           pattern.text());
  }
}

}  // namespace trailkeep::capture
