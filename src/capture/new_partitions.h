#pragma once

#include "columns.h"

namespace trailkeep::capture {

// Finds the truncate of a partition by the transaction that created it.
//
// The log does not show a partition's truncate under its root's name. Elsewhere the catalog does, since the
// partition gets new storage, but a new one is emptied in place. So the first row that such a transaction
// inserted must still be the first that it has there, and must not have been inserted twice. A row that has
// been changed since fails this too, which costs only a snapshot.
class NewPartitions {
 public:
  explicit NewPartitions(Source& source) : source_(source) {}

  void begin(uint32_t transaction);
  // For an insert that the log shows to be in this partition. `link` is as in Shape::Part.
  bool may_have_lost(const trail::TableDef& table, TableId partition, const std::string& link,
                     std::span<const Value> row);

  bool has_first_rows() const { return !first_rows_.empty(); }
  // For each later insert, and each update of a key.
  bool repeats_first_row(const trail::TableDef& table, std::span<const Value> row) const;

 private:
  bool is_first_by(const std::string& transaction, const trail::TableDef& table, TableId partition,
                   const std::string& key);

  Source& source_;
  uint32_t transaction_ = 0;
  std::set<TableId> seen_;
  std::set<std::string> first_rows_;
};

// The table's name, and the row's key.
std::string key_text(const trail::TableDef& table, std::span<const Value> row);

}  // namespace trailkeep::capture
