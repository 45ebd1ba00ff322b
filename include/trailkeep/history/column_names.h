#pragma once

#include <map>
#include <set>
#include <string>

#include "trailkeep/trail/table_def.h"

namespace trailkeep::history {

// History has its columns in lower case, so of source columns that differ in case alone, one keeps its name
// and each of the others gets this one.
std::string name_apart(std::string_view column);

// Gives a source column the same name in each definition of one history table.
class ColumnNames {
 public:
  // Takes in a stored definition. The oldest comes first.
  void learn(const trail::TableDef& recorded);
  // Renames the columns that need it, and learns the result.
  trail::TableDef apply(trail::TableDef table);

 private:
  std::set<std::string> known_;
  std::map<std::string, std::string> latest_;  // by the name in lower case
};

}  // namespace trailkeep::history
