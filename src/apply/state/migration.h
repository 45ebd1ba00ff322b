#pragma once

#include "known_maps.h"
#include "trailkeep/apply/audit.h"

// The only code that reads the text in which format 1 kept some of a group's state.
namespace trailkeep::apply {

// Completes a row of `maps`. What it does not say of its selection is taken at its widest.
KnownMap from_format_1(KnownMap map, const std::string& split_at);

// Inside the transaction that rewrites the group's maps: copies its loads from the audit table.
void migrate_loads(target::Target& target, const std::string& group, AuditTable& audit, Bindings& bindings);

}  // namespace trailkeep::apply
