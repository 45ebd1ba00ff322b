#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "metadata.h"

namespace trailkeep::trail {

// Every table definition that a reader has met, each kept once, and those from the user's files.
class Definitions {
 public:
  // Throws Error(Config) if `given` defines one table in two ways.
  Definitions(std::vector<TableDef> given, bool given_override);

  // The definition to use where the trail has `described`, which may have no columns.
  const TableDef* resolve(TableDef described);

 private:
  const TableDef* find_given(const TableDef& table) const;

  std::multimap<std::string, TableDef> given_;  // by folded name
  bool given_override_;
  std::map<std::string, std::list<TableDef>> versions_;  // by name
};

}  // namespace trailkeep::trail
