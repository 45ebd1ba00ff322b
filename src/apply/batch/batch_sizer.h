#pragma once

#include <optional>

#include "trailkeep/apply/batch/sender.h"

namespace trailkeep::apply {

// How many changes go into one commit. It starts small, and doubles under backlog.
class BatchSizer {
 public:
  explicit BatchSizer(std::optional<uint64_t> most_changes);

  uint64_t limit() const { return limit_; }
  // Between source transactions.
  bool is_full(const Extent& uncommitted) const;

  void grow();
  void shrink_to(uint64_t changes) { limit_ = changes; }

 private:
  uint64_t most_;
  uint64_t limit_;
};

}  // namespace trailkeep::apply
