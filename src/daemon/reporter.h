#pragma once

#include <chrono>
#include <string>

#include "trailkeep/apply/progress.h"
#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::daemon {

// Tells people how a run is going.
class Reporter {
 public:
  Reporter(const params::ReplicatSpec& group, const apply::Progress& progress)
      : group_(group), progress_(progress) {}

  // One line, for a terminal.
  std::string status() const;
  // Logs what REPORTCOUNT asks for, and a large transaction's progress. To be called about once a second.
  void tick();
  // Totals, and a line for each pair of tables.
  std::string summary() const;

 private:
  void note_file();
  double seconds() const;
  std::string transaction_in_hand() const;

  const params::ReplicatSpec& group_;
  const apply::Progress& progress_;
  SteadyTime started_ = std::chrono::steady_clock::now();
  SteadyTime reported_at_ = started_;
  SteadyTime transaction_reported_at_ = started_;
  uint64_t reported_changes_ = 0;
  mapping::Counts noted_;
  std::optional<uint32_t> seqno_;
};

}  // namespace trailkeep::daemon
