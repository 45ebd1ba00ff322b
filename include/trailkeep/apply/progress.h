#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "trailkeep/apply/checkpoint.h"

namespace trailkeep::apply {

struct TablePair {
  std::string source;
  std::string target;

  auto operator<=>(const TablePair&) const = default;
};

// What a running group has done. Any thread may read it.
class Progress {
 public:
  struct Report {
    Checkpoint checkpoint;   // the last that is known to be committed
    mapping::Counts counts;  // committed by this process
    std::map<TablePair, mapping::Counts> tables;
  };

  Report report() const;
  Checkpoint checkpoint() const;
  uint64_t revision() const;
  mapping::Counts counts() const;

  // What one commit added.
  struct Delta {
    mapping::Counts counts;
    std::vector<std::pair<const TablePair*, mapping::Counts>> tables;
  };
  void publish(const Checkpoint& checkpoint, const Delta& delta = {});

  // Of the source transaction in hand: its records found so far, and its changes applied so far.
  std::atomic<uint64_t> transaction_records = 0;
  std::atomic<uint64_t> transaction_changes = 0;
  // Rises whenever the work moves, also inside a large transaction.
  std::atomic<uint64_t> pulse = 0;

 private:
  mutable std::mutex mutex_;
  Report report_;
};

}  // namespace trailkeep::apply
