#pragma once

#include <span>
#include <string>

#include "trailkeep/base/error.h"
#include "trailkeep/mapping/range_split.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::apply {

struct KnownMap {
  std::string group;
  std::string source;
  std::string target;
  mapping::RangeShare share;
  bool is_managed = false;
  std::string split_at;  // where in the trail this share took over from another split; empty if it did not
};

// The maps that each group last ran with. They show when a new one begins in the middle of the trail, and
// whether groups that share a table by @RANGE take each row once.
class KnownMaps {
 public:
  KnownMaps(target::Target& target, const params::GroupSpec& group);

  bool cover(std::span<const std::string> source_parts, const TableName& target) const;
  // Outside a transaction. Stores the group's maps, with an audit row, if they have changed. Throws the first
  // of range_conflicts(), unless the groups are only waiting for each other to be stored.
  void update(const Clock& clock);

  // range_conflicts.cpp
  // Why the group would double or lose rows: Temporary if another group has yet to change, otherwise Config.
  std::vector<Error> range_conflicts();
  // A sentence for each map with a range that no group of this target has taken.
  std::vector<std::string> range_gaps() const;

 private:
  void read();
  void store(const Clock& clock, bool takes_over);
  KnownMap entry_for(const params::MapSpec& map) const;
  // What the group has stored for this source and target; with `in_same_share`, for this share of it.
  const KnownMap* stored(const KnownMap& map, bool in_same_share) const;
  std::optional<Error> conflict_between(const KnownMap& ours, const KnownMap& theirs);
  std::string place_of(const std::string& group);

  target::Target& target_;
  const params::GroupSpec& group_;
  target::OwnTable table_;
  std::vector<KnownMap> own_;
  std::vector<KnownMap> others_;
};

}  // namespace trailkeep::apply
