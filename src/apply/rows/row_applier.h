#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "row_finder.h"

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

  using Waiting = std::multimap<Slot, WaitingRow>;

  void insert(target::Target& target, const Request& request, const Value* values, mapping::Counts& counts);
  void change(target::Target& target, const Request& request, mapping::Counts& counts);
  bool update(target::Target& target, const Request& request, const FoundRow& found,
              std::span<const Value> old_key, mapping::Counts& counts);
  void miss_row(target::Target& target, const Request& request, mapping::Counts& counts);

  bool is_key_taken(target::Target& target, const Request& request, const Value* values) const;
  WaitingRow waiting_row(const Request& request, std::span<const Value> values) const;
  void add_waiting(const Request& request, WaitingRow row);
  void remove_waiting(Waiting::iterator entry);
  Waiting::iterator waiting_row_meant(target::Target& target, const Request& request);
  void change_waiting_row(target::Target& target, const Request& request, Waiting::iterator entry);
  void key_freed(target::Target& target, const TableSchema& table, std::span<const Value> key);

  Waiting waiting_;
  size_t waiting_bytes_ = 0;
};

}  // namespace trailkeep::apply
