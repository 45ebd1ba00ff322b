#pragma once

#include <vector>

#include "trailkeep/params/group_spec.h"
#include "trailkeep/target/target.h"
#include "trailkeep/trail/ddl.h"

namespace trailkeep::apply {

// A map whose source table has had its rows changed by DDL.
struct DdlReach {
  trail::DdlEffect effect;
  std::string source;  // as the trail's changes name it, if the group has seen any
  const params::MapSpec* map = nullptr;
  const TableSchema* table = nullptr;
  uint64_t map_number = 0;
};

// Only maps whose tables exist. Uses the connection if the statement changes rows.
std::vector<DdlReach> reach_of(const trail::Ddl& ddl, const params::GroupSpec& group, target::Target& target);

}  // namespace trailkeep::apply
