#pragma once

#include <span>

#include "trailkeep/target/target.h"

namespace trailkeep::apply {

// Has the effect of writing `rows` one by one, in the quickest way that the catalog shows to be invisible.
void write_regrouped(target::Target& target, std::span<const RowWrite> rows);

}  // namespace trailkeep::apply
