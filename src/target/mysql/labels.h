#pragma once

#include <span>

#include "trailkeep/value/row_write.h"

namespace trailkeep::target::mysql {

// Even in strict mode the server takes `1` for an ENUM's first label, `y` for `Y`, and `69` for the YEAR
// 2069. This throws a RowError for such a value. The rows are of one table.
void reject_reinterpreted_values(std::span<const RowWrite> rows);

}  // namespace trailkeep::target::mysql
