#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "trailkeep/apply/rows/row_finder.h"

namespace trailkeep::apply {

// Writes one row at a time, so that it can act on what the database says: collisions, missing rows, and a
// key update whose new key is still taken.
//
// A source may renumber rows in an order that no row-by-row replay can follow, as `SET id = id + 1` does.
// Such a key update is deferred: its row is taken out of the table, and put back once the same transaction
// frees its key.
class RowApplier {
 public:
  struct Request {
    const mapping::MappedRow& row;
    const params::MapSpec& map;
    Position position;
    bool may_defer = true;
    bool handles_collisions = map.handle_collisions;
    // Triggers and cascades would take a row that is taken out for one that is deleted.
    bool can_take_row_out = true;
  };

  // Throws RowError; a rollback, to a savepoint or whole, must follow, and the deferred rows are then as they
  // were before the call.
  void write(target::Sink& target, const Request& request, mapping::Counts& counts);

  bool has_deferred_rows() const { return !deferred_.empty(); }
  // Forgets the key updates that are still deferred, and returns where they are in the trail.
  std::set<Position> take_deferred();

 private:
  struct DeferredRow {
    OwnedRow values;
    Position position;
  };
  using Slot = std::pair<const TableSchema*, std::string>;

  using DeferredRows = std::multimap<Slot, DeferredRow>;

  void insert(target::Sink& target, const Request& request, const Value* values, mapping::Counts& counts);
  void change(target::Sink& target, const Request& request, mapping::Counts& counts);
  bool update(target::Sink& target, const Request& request, const FoundRow& found,
              std::span<const Value> old_key, mapping::Counts& counts);
  void miss_row(target::Sink& target, const Request& request, mapping::Counts& counts);

  bool is_key_taken(target::Sink& target, const Request& request, const Value* values) const;
  DeferredRow deferred_row(const Request& request, std::span<const Value> values) const;
  void add_deferred(const Request& request, DeferredRow row);
  void remove_deferred(DeferredRows::iterator entry);
  DeferredRows::iterator deferred_row_meant(target::Sink& target, const Request& request);
  void change_deferred_row(target::Sink& target, const Request& request, DeferredRows::iterator entry);
  void key_freed(target::Sink& target, const TableSchema& table, std::span<const Value> key);

  DeferredRows deferred_;
  size_t deferred_bytes_ = 0;
};

}  // namespace trailkeep::apply
