#pragma once

#include <map>

#include "column_map.h"
#include "trailkeep/mapping/inputs.h"
#include "trailkeep/mapping/plan.h"

namespace trailkeep::mapping {

// The columns by which a replica's rows are found: the map's key, and with it the source's key as far as the
// table copies it. Either of the two is enough where a change lacks old values of the other. If neither is
// known to be unique, the other copied columns join them, as far as a change has their old values.
class KeyColumns {
 public:
  KeyColumns(const Scope& scope, const ColumnMap& columns, const TableSchema& target);

  // The map's key comes first.
  const RowKey& all() const { return all_; }
  size_t map_key_size() const { return map_key_size_; }
  // Those of all() that are `used`. It lives as long as this.
  const RowKey& part(const std::vector<bool>& used);

  // Whether all() leads to no other source row's copy; and whether its source key alone does.
  bool identifies_row() const { return identifies_row_; }
  bool can_do_without_map_key() const { return can_do_without_map_key_; }
  bool copies_source_key(uint16_t column) const;

  const KeyRules& rules() const { return rules_; }
  const Inputs& inputs(size_t column) const { return inputs_[column]; }
  // The source columns that the map's key is made of, if the source marks no key of its own.
  const std::vector<size_t>& assumed_source_key() const { return assumed_source_key_; }
  // Whether a key can belong to only one range of @RANGE.
  bool decides_range() const;

 private:
  void find_inputs();
  void add_copied_columns(ColumnList& key) const;
  void choose_compared();
  void choose_rules(const ColumnList& source_key);
  RowKey key_on(ColumnList columns) const;
  std::vector<size_t> source_columns_of(const ColumnList& columns) const;

  const Scope& scope_;
  const ColumnMap& columns_;
  const TableSchema& target_;
  std::vector<Inputs> inputs_;  // of each target column
  size_t map_key_size_;
  bool identifies_row_ = false;
  bool can_do_without_map_key_ = false;
  std::vector<size_t> assumed_source_key_;
  RowKey all_;
  KeyRules rules_;
  std::map<std::vector<bool>, RowKey> parts_;
};

}  // namespace trailkeep::mapping
