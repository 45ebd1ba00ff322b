#pragma once

#include "source.h"

namespace trailkeep::capture {

// Where the source's tables differ from what the group's file asks for, a line for each.
struct Findings {
  Findings() = default;
  Findings(const Source::Tables& tables, const params::TableList& selected, const Exclusions& exclusions);

  std::vector<std::string> obstacles;  // tables that cannot be captured, and entries that match none
  std::vector<std::string> withheld;   // tables that are excluded by an earlier name
  std::vector<std::string> notes;      // what loses no value
};

// Throws Error(Config) if there are any.
void refuse_obstacles(const std::vector<std::string>& obstacles);

// Throws Error(Config) for an entry of `tableexclude` that is not among the `accepted`, and would keep
// nothing out of the trail.
void refuse_idle_exclusions(const Source::Tables& tables, const params::TableList& selected,
                            const Exclusions& exclusions, const Exclusions::Matches& accepted);

}  // namespace trailkeep::capture
