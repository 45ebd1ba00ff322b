#pragma once

#include <array>

#include "trailkeep/history/catalog.h"

// The names and the SQL of the views and functions over a history table.
namespace trailkeep::history {

inline constexpr std::string_view kCurrent = "_current";
inline constexpr std::string_view kVersions = "_versions";
inline constexpr std::string_view kAsOfCsn = "_asof_csn";
inline constexpr std::string_view kAsOfTime = "_asof_time";  // the longest

inline constexpr std::string_view kCsnArgument = "anycompatible";
inline constexpr std::string_view kTimeArgument = "timestamptz";

// What _versions has beside the source's columns.
inline constexpr auto kVersionColumns = std::to_array<std::string_view>(
    {"_row", "_valid_from", "_valid_to", "_from_csn", "_to_csn", "_from_seq", "_to_seq", "_unknown"});

inline TableName with_suffix(const TableName& stem, std::string_view suffix) {
  return {stem.schema, stem.name + std::string(suffix)};
}

// `verify` must know the views of an earlier release, until the group has rebuilt them.
enum class ViewEdition { First, Latest };

struct ViewSql {
  TableName name;
  std::string_view argument;  // a function's type of argument; empty for a view
  std::string text;           // a view's query, or a function's body

  bool operator==(const ViewSql&) const = default;
};

// For the table's latest definition, in the order of their creation. With `refuses` they answer no query.
// `verify` compares what the database holds with this, so a change here needs a new edition.
std::vector<ViewSql> view_sql(const target::Target& target, const HistoryTable& table, const TableName& stem,
                              bool refuses, ViewEdition edition = ViewEdition::Latest);

}  // namespace trailkeep::history
