#pragma once

#include <variant>

#include "trailkeep/history/chain.h"
#include "trailkeep/history/record.h"
#include "trailkeep/value/csn.h"

// Questions to one table's history. A row has a value for each of the table's slots; an absent one is
// unknown.
namespace trailkeep::history {

using Point = std::variant<Csn, Instant>;

// A `skip` or `alter`, and how far the group's history had come.
struct MoveAt {
  Entry event;
  uint64_t last_seq = 0;
};
// This reads through all the group's seals.
std::vector<MoveAt> read_moves(Snapshot& snapshot);

// The highest _seq of the table that belongs to the state at this point. Throws Error(Data) for a CSN that
// history has passed twice.
uint64_t last_seq_at(Snapshot& snapshot, const HistoryTable& table, const Point& point,
                     std::span<const MoveAt> moves);
// Each `skip` and forward `alter` whose changes the state after `last_seq` may lack.
std::vector<Entry> skips_before(Snapshot& snapshot, const HistoryTable& table, uint64_t last_seq,
                                std::span<const MoveAt> moves);
// Throws Error(Data) if that state has been pruned.
void require_unpruned(const Snapshot& snapshot, const HistoryTable& table, const Point& point);
// Throws Error(Data) if it lies before the table's first snapshot, or in a gap.
void require_known(target::Target& target, const HistoryTable& table, const Point& point, uint64_t last_seq);

// Values that a row must have.
struct RowFilter {
  struct Term {
    Definition::Column column;
    OwnedRow value;
  };

  // Each is COLUMN=VALUE, or the value of the key's next column. The columns are those of `definitions`, and
  // the key is the last one's. Throws a Usage error.
  static RowFilter parse(std::span<const std::string> terms, target::Target& target,
                         const HistoryTable& table, std::span<const Definition> definitions);
  bool passes(std::span<const Value> row) const;

  std::vector<Term> terms;
};

// What one change did to one row.
struct Step {
  const Record& record;  // the change's last
  const Definition& definition;
  uint64_t row;                   // the _seq at which history first saw the row
  std::span<const Value> before;  // empty for a new row
  std::span<const Value> after;   // empty for one that is gone
};

// The rows that stood after `last_seq`.
void visit_rows(target::Target& target, const HistoryTable& table, uint64_t last_seq, const RowFilter& filter,
                const std::function<void(std::span<const Value> row)>& visit);
// The whole life of each row that passed the filter at any time, under whatever key, in source order.
void visit_lives(target::Target& target, const HistoryTable& table, const RowFilter& filter,
                 const std::function<void(const Step&)>& visit);

}  // namespace trailkeep::history
