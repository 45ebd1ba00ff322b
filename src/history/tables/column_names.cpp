#include "trailkeep/history/column_names.h"

#include "seals/sha256.h"
#include "trailkeep/base/text.h"

namespace trailkeep::history {

// It is part of sealed definitions, and must never change.
std::string name_apart(std::string_view column) {
  constexpr size_t kLongestStemBytes = 48;
  std::string stem = to_lower(column).substr(0, kLongestStemBytes);
  while (!is_valid_utf8(stem)) stem.pop_back();
  return stem + "_" + sha256(column).substr(0, 8);
}

void ColumnNames::learn(const trail::TableDef& recorded) {
  for (const trail::ColumnDef& column : recorded.columns) {
    known_.insert(column.name);
    latest_[to_lower(column.name)] = column.name;
  }
}

trail::TableDef ColumnNames::apply(trail::TableDef table) {
  // The column that has had the name keeps it, or else the first.
  std::map<std::string, std::string> keepers;
  for (trail::ColumnDef& column : table.columns) {
    if (std::string apart = name_apart(column.name); known_.contains(apart)) column.name = std::move(apart);
    const std::string lower = to_lower(column.name);
    const auto latest = latest_.find(lower);
    if (!keepers.contains(lower) || (latest != latest_.end() && latest->second == column.name))
      keepers[lower] = column.name;
  }
  for (trail::ColumnDef& column : table.columns) {
    if (keepers.at(to_lower(column.name)) != column.name) column.name = name_apart(column.name);
  }
  learn(table);
  return table;
}

}  // namespace trailkeep::history
