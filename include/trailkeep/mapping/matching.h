#pragma once

#include <span>
#include <string>
#include <vector>

#include "trailkeep/params/group_spec.h"

namespace trailkeep::mapping {

struct Match {
  const params::MapSpec* map = nullptr;
  TableName target;  // as the map spells it; in lower case for managed history
};

// The maps that take a source table, in the file's order.
std::vector<Match> matching_maps(const params::GroupSpec& group, std::span<const std::string> source_parts);

// Whether the group could send another source table's rows to where `map` sends this one's.
bool may_share_target(const params::GroupSpec& group, const params::MapSpec& map,
                      std::span<const std::string> source_parts);

}  // namespace trailkeep::mapping
