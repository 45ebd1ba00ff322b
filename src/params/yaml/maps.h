#pragma once

#include "trailkeep/params/group_spec.h"
#include "yaml/fields.h"

namespace trailkeep::params {

// An item of `maps:`. `group_rules` are the error rules that every map starts with.
MapSpec read_yaml_map(const YamlNode& node, const std::vector<ErrorRule>& group_rules);

// Adds those under the key reperror.
void read_yaml_error_rules(const Fields& fields, std::vector<ErrorRule>& rules);

// Unless `get` or `ignore` names truncates. A table that keeps rows which the source has lost is not
// truncated.
inline bool truncates_by_default(const MapSpec& map) {
  return map.get.deletes && !map.insert_all_records && !map.insert_updates && !map.insert_deletes &&
         !map.update_deletes;
}

}  // namespace trailkeep::params
