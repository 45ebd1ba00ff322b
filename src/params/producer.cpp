#include "producer.h"

#include <algorithm>
#include <array>
#include <filesystem>

namespace trailkeep::params {

const TableSelection* TableList::selection_of(std::span<const std::string> name_parts) const {
  const auto matches = [&](const NamePattern& pattern) { return pattern.matches(name_parts); };
  const auto found = std::ranges::find_if(tables, matches, &TableSelection::name);
  return found == tables.end() || std::ranges::any_of(excluded_tables, matches) ? nullptr : &*found;
}

std::string_view name_of(Role role) {
  constexpr std::array kNames = {"replicat", "extract", "pump", "collector"};
  return kNames.at(static_cast<size_t>(role));
}

std::string remote_name(std::string_view path) { return std::filesystem::path(path).lexically_normal(); }

}  // namespace trailkeep::params
