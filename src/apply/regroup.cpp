#include "regroup.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "net_effect.h"

namespace trailkeep::apply {
namespace {

// A table with fewer rows than this shares one pipeline with the others like it.
constexpr size_t kFewestRowsWorthASet = 16;

// False if the rows, which are all of one table, have to be written one by one.
bool write_as_sets(target::Target& target, std::span<const RowWrite> rows) {
  if (rows.size() < kFewestRowsWorthASet) return false;
  if (std::ranges::all_of(rows, [](const RowWrite& row) { return row.kind == RowWrite::Kind::Insert; })) {
    target.write_set(rows);
    return true;
  }
  // Each plan has a key of its own, so this also finds a second map onto the table.
  const RowKey* key = rows.front().key;
  const bool one_plan = std::ranges::all_of(rows, [&](const RowWrite& row) { return row.key == key; });
  if (!one_plan || !can_merge(*rows.front().table, *key)) return false;
  write_net_effect(target, rows, *key);
  return true;
}

}  // namespace

void write_regrouped(target::Target& target, std::span<const RowWrite> rows) {
  if (rows.empty()) return;
  if (std::ranges::any_of(rows, [](const RowWrite& row) { return row.table->interacts; }))
    return target.write_in_order(rows);

  if (std::ranges::all_of(rows, [&](const RowWrite& row) { return row.table == rows.front().table; })) {
    if (!write_as_sets(target, rows)) target.write_in_order(rows);
    return;
  }

  boost::unordered_flat_map<const TableSchema*, size_t> index_of_table;
  std::vector<std::vector<RowWrite>> by_table;
  for (const RowWrite& row : rows) {
    const auto [slot, is_new] = index_of_table.try_emplace(row.table, by_table.size());
    if (is_new) by_table.emplace_back();
    by_table[slot->second].push_back(row);
  }
  std::vector<RowWrite> one_by_one;
  for (const std::vector<RowWrite>& of_table : by_table) {
    if (!write_as_sets(target, of_table))
      one_by_one.insert(one_by_one.end(), of_table.begin(), of_table.end());
  }
  if (!one_by_one.empty()) target.write_in_order(one_by_one);
}

}  // namespace trailkeep::apply
