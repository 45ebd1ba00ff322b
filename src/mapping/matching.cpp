#include "trailkeep/mapping/matching.h"

#include <algorithm>
#include <array>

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

bool may_share_target(const params::GroupSpec& group, const params::MapSpec& map,
                      std::span<const std::string> source_parts) {
  const TableName target = map.target.target_for(source_parts);
  const std::array target_parts = {target.schema, target.name};
  const auto is_wild = [](const params::NamePattern& pattern, size_t from_end) {
    return from_end < pattern.parts.size() &&
           params::NamePattern{{pattern.parts[pattern.parts.size() - 1 - from_end]}}.has_wildcard();
  };
  return std::ranges::any_of(group.maps, [&](const params::MapSpec& other) {
    if (other.managed_history || !other.target.matches(target_parts)) return false;
    // A part of the source's name that varies, and does not show in the target's.
    for (size_t from_end = 0; from_end < other.source.parts.size(); ++from_end) {
      if (is_wild(other.source, from_end) && !is_wild(other.target, from_end)) return true;
    }
    if (other.source.matches(source_parts)) return false;
    // Otherwise one source at most leads here, and only its table's name can be in doubt.
    const params::NamePattern table{{other.source.parts.back()}};
    if (!is_wild(other.target, 0)) return true;
    return other.target.parts.back().text == "*"
               ? table.matches(std::array{target.name})
               : table.has_wildcard() ||
                     equal_ignoring_case(other.target.target_for(std::array{table.parts[0].text}).name,
                                         target.name);
  });
}

}  // namespace trailkeep::mapping
