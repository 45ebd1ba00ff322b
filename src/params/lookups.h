#pragma once

#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::params {

// Checks a SQLEXEC that stands outside a map.
void check_startup_sql(std::string_view sql, const Location& place);

// Checks a SQLEXEC as it was written and adds it to the map, with its placeholders turned into ? and its
// parameters in their order.
void add_lookup(MapSpec& map, Lookup lookup, const std::optional<NamePattern>& procedure);

}  // namespace trailkeep::params
