#pragma once

#include <span>
#include <vector>

#include "trailkeep/target/sink.h"

namespace trailkeep::apply {

// Asks the database which of these rows' keys it has, and returns the indexes of the rows that, written in
// order, would meet a key that is taken or miss their row. It is a guess, good only for choosing which rows
// to write singly. Call it outside a transaction.
std::vector<size_t> probe_for_conflicts(target::Sink& target, std::span<const RowWrite> rows);

}  // namespace trailkeep::apply
