#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "metadata.h"

namespace trailkeep::trail {

// Oracle's widest table has 4,096.
inline constexpr size_t kMaxColumns = 10'000;

// Every table definition that a reader has met, each kept once, and those from the user's files.
class Definitions {
 public:
  // Throws Error(Config) if `given` defines one table in two ways.
  Definitions(std::vector<TableDef> given, bool given_override);

  // The definition to use where the trail has `described`, which may have no columns. Throws
  // Error(Data) if there are too many.
  const TableDef* resolve(TableDef described);

 private:
  const TableDef* find_given(const TableDef& table) const;

  std::multimap<std::string, TableDef> given_;  // by folded name
  bool given_override_;
  size_t held_bytes_ = 0;
  std::map<std::string, std::list<TableDef>> versions_;  // by name
};

}  // namespace trailkeep::trail
