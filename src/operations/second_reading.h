#pragma once

#include <map>
#include <vector>

#include "past_work.h"
#include "trailkeep/apply/exceptions.h"
#include "work_summary.h"

namespace trailkeep::operations {

// What a group would do with transactions that it may have met before.
class SecondReading {
 public:
  // `filter` is the checkpoint that the group would start with.
  SecondReading(apply::Checkpoint filter, PastWork& past, apply::ExceptionTable& exceptions);

  bool has_open_exceptions() const { return !open_by_name_.empty() || !open_by_position_.empty(); }
  // The reader's current transaction.
  void add(const trail::Transaction& transaction, trail::Reader& reader);
  // After the last add().
  bool doubles_history();

  WorkSummary applied;
  WorkSummary skipped_work;
  std::vector<uint64_t> superseded_exceptions;  // open ones, whose changes will come from the trail again

 private:
  void supersede_exceptions_of(const trail::Transaction& transaction);

  apply::Checkpoint filter_;
  PastWork& past_;
  PastWork::Names unchecked_;
  bool doubles_history_ = false;
  std::map<PastWork::Name, std::vector<uint64_t>> open_by_name_;
  std::multimap<Position, uint64_t> open_by_position_;  // those with no CSN
};

}  // namespace trailkeep::operations
