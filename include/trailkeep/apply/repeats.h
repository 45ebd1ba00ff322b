#pragma once

#include "trailkeep/apply/checkpoint.h"

// Position decides progress. A writer that restarts may write again what it wrote before, though, so just
// there a transaction's CSN and id are compared with the checkpoint's.
namespace trailkeep::apply {

enum class Disposition { New, Repeat, BeforeStart };

// Throws Error(Data) where the trail contradicts the checkpoint, or cannot show whether it repeats itself.
Disposition check_duplicate(const Checkpoint& checkpoint, const trail::Transaction& transaction);

// Moves the checkpoint past a transaction.
void advance(Checkpoint& checkpoint, const trail::Transaction& transaction, Disposition disposition);

}  // namespace trailkeep::apply
