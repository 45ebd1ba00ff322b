#pragma once

#include <map>
#include <set>

#include "shape.h"

namespace trailkeep::capture {

// The entries of `tableexclude`, and the tables that each has matched. Those stay excluded under a new name,
// unless `tables` gives that name in full.
class Exclusions {
 public:
  // By the entry's text. One that has never matched a table is not there.
  using Matches = std::map<std::string, std::set<TableId>>;
  enum class Kind { Table, Partition };

  // Forgets the matches of entries that the group no longer has.
  explicit Exclusions(const params::TableList& selected, const Matches& earlier = {});

  // A partition's rows are its parent's, so only an entry with no wildcard counts for it.
  void note(TableId id, const TableName& name, Kind kind);
  // A partition of an excluded table stays excluded when it is detached.
  void note_partition(TableId id, TableId root);
  bool cover(TableId id, const TableName& name, Kind kind) const;
  // Forgets the tables that have been dropped.
  void keep_only(const std::set<TableId>& existing);

  const Matches& matches() const { return matches_; }

 private:
  struct Entry {
    const params::NamePattern* pattern;
    std::string text;
  };

  const params::TableList* selected_;
  std::vector<Entry> entries_;
  Matches matches_;
};

bool name_matches(const params::NamePattern& pattern, const TableName& name);

}  // namespace trailkeep::capture
