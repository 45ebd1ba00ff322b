#include "trailkeep/mapping/old_row.h"

namespace trailkeep::mapping {

OldRow::OldRow(const Scope& scope) {
  for (size_t i = 0; i < scope.source->columns.size(); ++i) {
    if (scope.source->columns[i].key) key_.push_back(i);
  }
}

void OldRow::assume_key(std::span<const size_t> columns) { key_.assign(columns.begin(), columns.end()); }

RowContext OldRow::context(Images& images) {
  const RowContext before = images.context(Images::Side::Before);
  RowContext old = images.context(Images::Side::After);
  const auto complete = [&](std::vector<Value>& row, std::span<const Value> carried,
                            std::span<const Value> after) -> std::span<const Value> {
    if (carried.empty()) return carried;
    row.assign(carried.begin(), carried.end());
    for (const size_t i : key_) {
      if (row[i].is_absent()) row[i] = after[i];
    }
    return row;
  };
  old.row = old.before = old.after = complete(row_, before.row, old.row);
  old.raw_row = complete(raw_row_, before.raw_row, old.raw_row);
  return old;
}

std::string_view how_to_log_old_values(const trail::TableDef& source) {
  return trail::is_from_our_extract(source)
             ? "give the source's table REPLICA IDENTITY FULL"
             : "have the source log before images (ADD TRANDATA with ALLCOLS, and LOGALLSUPCOLS)";
}

}  // namespace trailkeep::mapping
