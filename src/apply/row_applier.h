#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "trailkeep/mapping/plan.h"
#include "trailkeep/target/target.h"

namespace trailkeep::apply {

// Writes one row at a time, so that it can act on what the database says: collisions, missing rows, and a
// key update whose new key is still taken.
//
// A source may renumber rows in an order that no row-by-row replay can follow, as `SET id = id + 1` does. The
// row that moves is then taken out of the table, and put back once the same transaction frees its key.
class RowApplier {
 public:
  struct Request {
    const mapping::MappedRow& row;
    const params::MapSpec& map;
    Position position;
    bool may_wait = true;
    bool handles_collisions = map.handle_collisions;
    // Triggers and cascades would take a row that steps aside for one that is deleted.
    bool can_step_aside = true;
  };

  // Throws RowError; a rollback, to a savepoint or whole, must follow, and the waiting rows are then as they
  // were before the call.
  void write(target::Target& target, const Request& request, mapping::Counts& counts);

  bool has_waiting_rows() const { return !waiting_.empty(); }
  // Forgets the rows that still wait, and returns where their updates are in the trail.
  std::set<Position> take_waiting();

 private:
  struct WaitingRow {
    OwnedRow values;
    Position position;
  };
  using Slot = std::pair<const TableSchema*, std::string>;

  void insert(target::Target& target, const Request& request, const RowWrite& row, mapping::Counts& counts);
  void update(target::Target& target, const Request& request, mapping::Counts& counts);
  bool wait_for_key(target::Target& target, const Request& request);
  void key_freed(target::Target& target, const RowWrite& row);

  std::multimap<Slot, WaitingRow> waiting_;
  size_t waiting_bytes_ = 0;
};

}  // namespace trailkeep::apply
