#pragma once

#include <map>
#include <optional>
#include <string>

#include "trailkeep/mapping/counts.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::operations {

// What some transactions hold, for a person who is about to skip or replay them.
class WorkSummary {
 public:
  // Reads the changes of the reader's current transaction.
  void add(const trail::Transaction& transaction, trail::Reader& reader);

  void count_as_skipped(mapping::Counts& totals) const;

  bool empty() const { return transactions_ == 0; }
  // As in "2 transactions with 5 changes, CSN 10 to 11, committed … to …".
  std::string headline() const;
  // A line for each table, each after a line end.
  std::string tables() const;

 private:
  uint64_t transactions_ = 0;
  uint64_t changes_ = 0;
  std::optional<Csn> first_csn_;
  std::optional<Csn> last_csn_;
  Instant first_time_;
  Instant last_time_;
  std::map<std::string, uint64_t> changes_by_table_;
};

}  // namespace trailkeep::operations
