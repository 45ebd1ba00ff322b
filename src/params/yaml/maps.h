#pragma once

#include "trailkeep/params/group_spec.h"
#include "yaml/fields.h"

namespace trailkeep::params {

// An item of `maps:`. `group_rules` are the error rules that every map starts with.
MapSpec read_yaml_map(const YamlNode& node, const std::vector<ErrorRule>& group_rules);

// Adds those under the key reperror.
void read_yaml_error_rules(const Fields& fields, std::vector<ErrorRule>& rules);

// What a map has before its keys are read.
MapSpec yaml_defaults(bool insert_all_records);

}  // namespace trailkeep::params
