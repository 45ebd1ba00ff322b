#pragma once

#include <unordered_map>

#include "trailkeep/mapping/selection.h"

namespace trailkeep::mapping {

// What a change comes to in a table that holds the rows which a filter selects.
enum class Passage {
  Outside,         // nothing
  Inside,          // the change as it is
  Enters,          // an insert of the new row
  Leaves,          // a delete of the old row
  InsideOrEnters,  // an update if the table has the row, and otherwise an insert
};

// Follows rows into and out of a map's filter, as PostgreSQL's row filters do.
class RowFilter {
 public:
  // A table that can say whether it has a row, where the trail lacks the old values.
  class Table {
   public:
    virtual ~Table() = default;
    // Whether the change's key leads to its own row or to none.
    virtual bool knows_key() = 0;
    // Whether others have rows in it too.
    virtual bool is_shared() const { return false; }
    // Whether it may have a row that it does not show.
    virtual bool may_hide_rows() const { return false; }
    // False if it lacks the row. Otherwise fills in those absent columns of `source_row` that it copies.
    virtual bool recall(std::span<Value> source_row) = 0;
  };

  // Once all of the map's expressions have been compiled.
  RowFilter(const Scope& scope, const Selection& selection, Table& table);

  struct Versions {
    const trail::Change& change;
    const RowContext& old;     // not of an insert
    const RowContext& newest;  // a delete's is the old one
  };

  // Throws UndecidedFilter where the change does not carry enough.
  Passage follow(const Versions& row);

 private:
  using Match = Selection::Match;

  // A key update of this transaction that brought a row to a key. Its source may still have another row
  // there, as in `SET id = id + 1`.
  struct Arrival {
    Position position;
    std::optional<size_t> entered_row;  // the hash of a row that entered the filter with it
  };

  Passage follow_known(const Versions& row, Match was, Match now) const;
  Passage follow_unknown(const Versions& row, Match now);
  Passage ask_table(const Versions& row, Match now);
  void watch_keys(const Versions& row, Match was, Match now);
  // Whether the row has every column that the map reads.
  bool is_whole(const RowContext& row) const;
  size_t hash_of(const RowContext& row, std::span<const size_t> columns);

  const Scope& scope_;
  const Selection& selection_;
  Table& table_;
  bool is_history_;
  std::vector<size_t> read_columns_;
  std::vector<size_t> watched_key_;  // empty where no two rows can share a key even for a moment
  Position transaction_;
  std::unordered_map<size_t, Arrival> arrivals_;  // by the hash of the key
  std::optional<Position> too_many_since_;
  std::vector<Value> recalled_;
  std::string identity_;
};

}  // namespace trailkeep::mapping
