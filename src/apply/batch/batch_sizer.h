#pragma once

#include <optional>
#include <set>

#include "sender.h"

namespace trailkeep::apply {

// Decides how much goes into one commit, and which changes are written singly, so that a fault shows where it
// is. Batches grow under backlog. After one fails, the changes that are suspected are written singly. If
// there is no new suspect, batches shrink until the fault lies in a short stretch, all of which is.
class BatchSizer {
 public:
  explicit BatchSizer(std::optional<uint64_t> most_changes);

  // Between source transactions.
  bool should_commit(const Extent& uncommitted) const;
  bool should_commit_before(const Extent& uncommitted, Position begin, uint64_t records) const;
  bool wants_single_writes(Position transaction_begin, Position change) const {
    return (single_ && change >= single_->first && transaction_begin <= single_->second) ||
           conflicts_.contains(change);
  }

  // A commit up to here has been sent.
  void sent(Position end);
  // After a rollback to here.
  void resumed(Position committed);
  // False if the next attempt would be the same: each change was written singly, and none was at fault.
  [[nodiscard]] bool narrow(const BatchFailure& failure);
  // The transaction that begins here is to be the first of its commit.
  void isolate(Position begin) { fence_ = begin; }

 private:
  uint64_t most_;
  uint64_t limit_;
  std::optional<Position> small_until_;
  std::optional<std::pair<Position, Position>> single_;
  std::optional<Position> fence_;
  std::set<Position> conflicts_;
  std::optional<Position> probed_until_;
};

}  // namespace trailkeep::apply
