#pragma once

#include <map>
#include <string>

#include "trailkeep/target/target.h"

namespace trailkeep::target {

// How trailkeep's own tables name a table of the target. No stored name has the URL's database in it, so a
// copy of that database under another name means its own tables (docs/formats.md).
class StoredNames {
 public:
  explicit StoredNames(Target& target) : target_(target) {}

  std::string stored(const TableName& table) const;
  // The qualified table that a stored name means here, also if release 0.1 wrote it with the name that the
  // database had then. So compare tables, and not their stored names. May use the connection.
  const TableName& table_of(const std::string& stored);
  // Whether the table lies outside the URL's database, in one that it was copied from. May use the
  // connection.
  bool is_in_original(const TableName& table);

 private:
  Target& target_;
  std::map<std::string, TableName> known_;
};

}  // namespace trailkeep::target
