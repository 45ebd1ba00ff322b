#pragma once

#include <map>
#include <vector>

#include "trailkeep/apply/progress.h"

namespace trailkeep::apply {

// Counts that are not committed yet, and so may be rolled back.
class Tallies {
 public:
  struct Tally {
    mapping::Counts counts;
    bool touched = false;
  };
  using Entry = std::pair<const TablePair, Tally>;

  // It stays in place.
  Entry& entry_for(TablePair pair) { return *by_pair_.try_emplace(std::move(pair)).first; }

  mapping::Counts& of_trail() { return of_trail_; }
  mapping::Counts& of(Entry& entry) {
    if (!std::exchange(entry.second.touched, true)) touched_.push_back(&entry);
    return entry.second.counts;
  }

  // All since the last call.
  Progress::Delta take() {
    Progress::Delta delta{std::exchange(of_trail_, {})};
    for (Entry* entry : touched_) {
      delta.counts += entry->second.counts;
      delta.tables.emplace_back(&entry->first, std::exchange(entry->second, {}).counts);
    }
    touched_.clear();
    return delta;
  }

 private:
  mapping::Counts of_trail_;
  std::map<TablePair, Tally> by_pair_;
  std::vector<Entry*> touched_;
};

}  // namespace trailkeep::apply
