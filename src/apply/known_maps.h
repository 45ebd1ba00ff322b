#pragma once

#include <span>
#include <string>

#include "trailkeep/params/group_spec.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::apply {

// The maps that a group last ran with, which show when a new one begins in the middle of the trail.
class KnownMaps {
 public:
  KnownMaps(target::Target& target, const params::GroupSpec& group);

  bool cover(std::span<const std::string> source_parts, const TableName& target) const;
  // Outside a transaction. Stores the group's maps, with an audit row, if they have changed.
  void update(const Clock& clock);

 private:
  target::Target& target_;
  const params::GroupSpec& group_;
  target::OwnTable table_;
  std::vector<OwnedRow> rows_;
};

}  // namespace trailkeep::apply
