#pragma once

#include "trailkeep/params/group_spec.h"
#include "trailkeep/params/map_spec.h"

namespace trailkeep::params {

// One TABLE.
struct TableSelection {
  NamePattern name;
  Location location;
  bool get_truncates = true;
  bool get_update_befores = true;
  std::vector<Assignment> tokens;
};

// TABLE and TABLEEXCLUDE.
struct TableList {
  std::vector<TableSelection> tables;
  std::vector<NamePattern> excluded_tables;

  // The first that takes the table; null if none does.
  const TableSelection* selection_of(std::span<const std::string> name_parts) const;
};

// A group that captures a PostgreSQL database into a trail.
struct ExtractSpec final : GroupSpec {
  Role role() const override { return Role::Extract; }

  DatabaseSpec source;
  TableList selected;
  bool snapshot = true;
  uint64_t file_bytes = uint64_t{500} << 20;
};

}  // namespace trailkeep::params
