#include "trailkeep/apply/rows/row_finder.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailkeep::apply {
namespace {

struct Candidates {
  std::optional<OwnedRow> first;
  bool are_several = false;
  bool differ = false;
};

Candidates candidates_for(target::Sink& target, const mapping::MappedRow& row, const RowMatch& match) {
  Candidates found;
  target.find_rows(*row.write.table, match.key.columns, match.values, [&](auto /*names*/, auto values) {
    if (!found.first) {
      found.first.emplace(values);
      return true;
    }
    found.are_several = true;
    found.differ = std::ranges::any_of(row.rules->compared,
                                       [&](uint16_t i) { return !same_value(values[i], (*found.first)[i]); });
    return !found.differ;
  });
  return found;
}

RowMatch match_of(const RowWrite& row) {
  return {{row.key->columns, row.key->unique}, {row.key_values, row.key_values + row.key->columns.size()}};
}

RowMatch without_guesses(const mapping::MappedRow& row) {
  if (!row.key_is_partial) return match_of(row.write);
  const std::span<const Value> old = row.old->old_values();
  RowMatch match;
  for (const uint16_t column : row.write.key->columns) {
    if (old[column].is_absent()) continue;
    match.key.columns.push_back(column);
    match.values.push_back(old[column]);
  }
  return match;
}

}  // namespace

std::optional<FoundRow> find_row(target::Sink& target, const mapping::MappedRow& row) {
  RowMatch match = match_of(row.write);
  if (!row.key_is_partial && !row.write.refuses_several()) return FoundRow{std::move(match)};

  Candidates found = candidates_for(target, row, match);
  if (row.key_is_partial && !found.first) {
    match = without_guesses(row);
    if (match.values.size() < row.write.key->columns.size()) found = candidates_for(target, row, match);
  }
  if (!found.first) return std::nullopt;
  if (found.are_several) {
    RowMatch whole = whole_match(row);
    Candidates alike = candidates_for(target, row, whole);
    if (alike.first && !alike.differ) return FoundRow{std::move(whole), std::move(alike.first)};
    if (found.differ) reject_several_rows(row);
  }
  return FoundRow{std::move(match), std::move(found.first)};
}

RowMatch whole_match(const mapping::MappedRow& row) {
  RowMatch match = without_guesses(row);
  const std::span<const Value> old = row.old->old_values();
  for (const uint16_t column : row.rules->compared) {
    if (old[column].is_absent() || std::ranges::count(match.key.columns, column) > 0) continue;
    match.key.columns.push_back(column);
    match.values.push_back(old[column]);
  }
  return match;
}

void reject_several_rows(const mapping::MappedRow& row) {
  std::vector<std::string_view> names;
  for (const uint16_t column : without_guesses(row).key.columns)
    names.emplace_back(row.write.table->columns[column].name);
  reject_value(
      "several rows that differ have its key ({}), and the change does not show which it means; remove the "
      "duplicates, or give the table the source's key",
      fmt::join(names, ", "));
}

std::optional<OwnedRow> first_row(target::Sink& target, const TableSchema& table, const ColumnList& columns,
                                  std::span<const Value> values) {
  std::optional<OwnedRow> found;
  target.find_rows(table, columns, values, [&](auto /*names*/, std::span<const Value> row) {
    found.emplace(row);
    return false;
  });
  return found;
}

}  // namespace trailkeep::apply
