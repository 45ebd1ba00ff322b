#pragma once

#include <optional>
#include <vector>

#include "trailkeep/mapping/plan.h"
#include "trailkeep/target/sink.h"

// Works out which row an update or delete means, where no unique key settles it.
namespace trailkeep::apply {

// Values that a row must have.
struct RowMatch {
  RowKey key;
  std::vector<Value> values;

  RowWrite applied_to(RowWrite row) const {
    row.key = &key;
    row.key_values = values.data();
    return row;
  }
};

struct FoundRow {
  RowMatch match;                // leads to the row, or to one that is equal to it
  std::optional<OwnedRow> read;  // the row, if it had to be read
};

// Nothing if the table is known to lack the row. Throws a RowError if the change fits several that differ.
std::optional<FoundRow> find_row(target::Sink& target, const mapping::MappedRow& row);

// All that the change shows of its row as it was.
RowMatch whole_match(const mapping::MappedRow& row);

[[noreturn]] void reject_several_rows(const mapping::MappedRow& row);

std::optional<OwnedRow> first_row(target::Sink& target, const TableSchema& table, const ColumnList& columns,
                                  std::span<const Value> values);

}  // namespace trailkeep::apply
