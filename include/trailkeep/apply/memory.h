#pragma once

#include <optional>

#include "trailkeep/apply/services.h"

// Corrections to what the target remembers of a group. The caller holds that group's lock; each commits with
// an audit row, and throws Error(Usage) if there is nothing to correct.
namespace trailkeep::apply {

// Removes another group's maps and bindings, or only its bindings of some source tables.
void forget_group(const params::GroupSpec& group, const Services& services, target::Target& target,
                  const std::string& other, const std::optional<params::NamePattern>& sources);

// For these source tables of the group: no excluded column was renamed, and the rows of a dropped table stay.
void accept_source_change(const params::GroupSpec& group, const Services& services, target::Target& target,
                          const params::NamePattern& sources);

}  // namespace trailkeep::apply
