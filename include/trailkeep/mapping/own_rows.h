#pragma once

#include <optional>
#include <span>
#include <vector>

#include "trailkeep/mapping/selection.h"
#include "trailkeep/value/row_write.h"

namespace trailkeep::mapping {

// What all the rows that a map writes to a replica have in common, so that another writer's can be told.
class OwnRows {
 public:
  // The arguments must outlive it. Throws Error(Config), as bind_plan() does.
  OwnRows(const Environment& environment, const params::MapSpec& map, const trail::TableDef& source,
          const TableSchema& table);
  OwnRows(const OwnRows&) = delete;
  OwnRows& operator=(const OwnRows&) = delete;

  struct Constant {
    uint16_t column;
    Value value;
  };
  // Only those in a key. Any other may be a flag, which the table's readers change.
  const std::vector<Constant>& key_constants() const { return constants_; }

  // The table's columns that hold text or a number which the filter reads, as the source had it.
  const ColumnList& filter_columns() const { return filter_columns_; }
  // Takes a value for each of those. False also where they do not decide it.
  bool filter_rejects(std::span<const Value> values);

 private:
  RowContext context(Arena& arena) const;

  params::MapSpec map_;
  Scope scope_;
  Selection selection_;
  Arena arena_;
  std::vector<Constant> constants_;
  ColumnList filter_columns_;
  std::vector<size_t> their_sources_;
  std::vector<Value> row_;
  std::vector<Value> no_values_;
  trail::Transaction no_transaction_;
  trail::RecordInfo no_record_;
};

}  // namespace trailkeep::mapping
