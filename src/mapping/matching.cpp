#include "trailkeep/mapping/matching.h"

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep::mapping {

std::vector<Match> matching_maps(const params::GroupSpec& group, std::span<const std::string> source_parts) {
  const auto names_source = [&](const params::NamePattern& pattern) { return pattern.matches(source_parts); };
  if (std::ranges::any_of(group.excluded_sources, names_source)) return {};

  std::vector<Match> matches;
  for (const params::MapSpec& map : group.maps) {
    if (!names_source(map.source)) continue;
    TableName target = map.target.target_for(source_parts);
    if (map.managed_history) target = {to_lower(target.schema), to_lower(target.name)};
    matches.push_back({&map, std::move(target)});
  }
  return matches;
}

}  // namespace trailkeep::mapping
