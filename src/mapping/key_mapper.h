#pragma once

#include "row_key.h"
#include "trailkeep/mapping/row_filter.h"

namespace trailkeep::mapping {

// Gives each update and delete of a replica the values that find its row.
class KeyMapper final : public OldValues, public RowFilter::Table {
 public:
  // The value of one target column, from a version of the source row.
  class Cells {
   public:
    virtual ~Cells() = default;
    virtual Value map_cell(size_t column, const RowContext& row, Counts& counts) = 0;
  };

  KeyMapper(const Scope& scope, const ColumnMap& columns, const TableSchema& target, Cells& cells);

  const KeyColumns& columns() const { return keys_; }

  // Each call below is about this change. The arguments must stay as they are until the next.
  void start(const RowFilter::Versions& row, Output& output, Counts& counts) {
    row_ = &row;
    output_ = &output;
    counts_ = &counts;
    old_values_ = {};
  }
  // Throws a RowError if the change does not show which row it means.
  void map_key(MappedRow& row);
  // Throws a RowError if the update may change an input of an expression, and lacks another.
  void refuse_stale_results(std::span<const Value> values, const RowContext& row) const;
  // Notes whether an update's `values` change the key, and clears those that only repeat it.
  void compare_keys(std::span<Value> values, MappedRow& row) const;

  std::span<const Value> old_values() override;
  bool knows_key() override;
  bool is_shared() const override { return output_->shares_table(); }
  bool may_hide_rows() const override { return target_.may_hide_rows; }
  bool recall(std::span<Value> source_row) override;

 private:
  Value old_value(size_t column, Counts& counts);
  bool can_find(const Value& value, uint16_t column) const;
  bool is_in_doubt(const Value& value, uint16_t column) const;
  void make_do_with_part(std::span<Value> values, MappedRow& row);
  [[noreturn]] void reject_key(const Value& value, uint16_t column) const;

  const Scope& scope_;
  const ColumnMap& columns_;
  const TableSchema& target_;
  Cells& cells_;
  KeyColumns keys_;
  bool null_key_is_in_doubt_;
  ColumnList of_several_inputs_;

  const RowFilter::Versions* row_ = nullptr;
  Output* output_ = nullptr;
  Counts* counts_ = nullptr;
  std::span<Value> old_values_;
  std::optional<OwnedRow> recalled_;
  std::vector<bool> used_;
};

}  // namespace trailkeep::mapping
