#pragma once

#include "trailkeep/history/chain.h"
#include "trailkeep/history/gap.h"

// The only code of history that reads the sentences of format 1. They are sealed, so no migration can rewrite
// them.
namespace trailkeep::history {

// "from file N, RBA N to file N, RBA N", as the detail of a seal.
std::optional<Move> move_in_format_1(const std::string& detail);

// "after CSN: CAUSE", as the _txid of a gap.
std::optional<Gap> outage_in_format_1(std::string_view id, Instant time);

}  // namespace trailkeep::history
