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

  void note(TableId id, const TableName& name, Kind kind);
  // A partition or child of an excluded table is excluded with it, and stays so when it is detached.
  void note_descendant(TableId id, TableId ancestor);
  bool cover(TableId id, const TableName& name, Kind kind) const;
  // Forgets the tables that have been dropped.
  void keep_only(const std::set<TableId>& existing);

  const Matches& matches() const { return matches_; }

 private:
  struct Entry {
    const params::NamePattern* pattern;
    std::string text;

    // Partitions are often loaded under a scratch name, so a wildcard covers one only by its present name.
    bool is_by_identity(Kind kind) const { return kind == Kind::Table || !pattern->has_wildcard(); }
  };

  const params::TableList* selected_;
  std::vector<Entry> entries_;
  Matches matches_;
};

bool name_matches(const params::NamePattern& pattern, const TableName& name);

}  // namespace trailkeep::capture
