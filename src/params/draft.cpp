#include "draft.h"

#include <set>

#include "size_limits.h"

namespace trailkeep::params {

size_t copied_into(const MapSpec& map) {
  size_t bytes = map.error_rules.size() * sizeof(ErrorRule);
  const auto count = [&](const std::string& text) { bytes += sizeof(std::string) + text.size(); };
  for (const auto& [target, source] : map.matching.names) {
    count(target);
    count(source);
  }
  for (const std::string& prefix : map.matching.prefixes) count(prefix);
  for (const std::string& suffix : map.matching.suffixes) count(suffix);
  count(map.source.parts.front().text);
  for (const Lookup& lookup : map.lookups) {
    for (const Lookup::Parameter& parameter : lookup.parameters)
      bytes += bytes_of(parameter.assignment.value);
  }
  for (const MapSpec& exceptions : map.exception_map) bytes += copied_into(exceptions);
  return bytes;
}

void hand_down_exclusions(MapSpec& map) {
  for (MapSpec& exceptions : map.exception_map) {
    std::set<std::string> own;
    for (const NamePattern& column : exceptions.exclude_columns) own.insert(column.text());
    for (const NamePattern& column : map.exclude_columns) {
      if (!own.contains(column.text())) exceptions.exclude_columns.push_back(column);
    }
  }
}

size_t bytes_of(const Expr& expr) {
  size_t bytes = sizeof expr + expr.text.size();
  for (const Expr& argument : expr.arguments) bytes += bytes_of(argument);
  return bytes;
}

void Draft::note(const Location& place, std::string_view text) {
  count_copy(group.notes.emplace_back(fmt::format("{}: {}", place.text(), text)).size(), place);
}

void Draft::add_map(MapSpec map) {
  if (group.maps.size() == kMaxMaps) refuse(map.location, "a group has at most {} maps", kMaxMaps);
  count_copy(copied_into(map), map.location);
  group.maps.push_back(std::move(map));
}

void Draft::count_copy(size_t bytes, const Location& place) {
  copied_bytes += bytes;
  if (copied_bytes > kMaxCopiedBytes) {
    refuse(place, "copied to each place where they apply, the settings up to here exceed {} MiB",
           kMaxCopiedBytes >> 20);
  }
}

}  // namespace trailkeep::params
