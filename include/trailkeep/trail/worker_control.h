#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "trailkeep/base/clock.h"
#include "trailkeep/base/disk.h"
#include "trailkeep/value/position.h"

namespace trailkeep::trail {

// What the work of an extract, pump or collector shares with the supervisor around it. Safe on any thread.
class WorkerControl {
 public:
  struct Facts {
    bool is_connected = false;
    bool at_end = false;
    std::optional<Position> position;  // up to which all is durable
    std::string csn;
    std::optional<Instant> commit_time;
    std::optional<Instant> confirmed_at;
    std::optional<uint64_t> retained_wal_bytes;
    uint64_t deliveries = 0;  // rises when more of the source has been passed on
    uint64_t transactions = 0;
    uint64_t changes = 0;
    std::string activity;
    std::vector<std::string> warnings;
  };
  // Thrown to end the work.
  struct Stopped {};

  explicit WorkerControl(std::stop_token stop = {}, Disk& disk = real_disk(),
                         const Clock& clock = real_clock())
      : disk_(disk), clock_(clock), stop_(std::move(stop)) {}

  // The work uses no other files and no other clock, so that a simulation can stand in for both.
  Disk& disk() const { return disk_; }
  const Clock& clock() const { return clock_; }

  template <typename Edit>
  void update(Edit edit) {
    const std::lock_guard lock(mutex_);
    edit(facts_);
  }
  Facts facts() const {
    const std::lock_guard lock(mutex_);
    return facts_;
  }

  void check_stop() const {
    if (stop_.stop_requested()) throw Stopped();
  }
  // The work has moved, or has learnt that there is nothing to do. The watchdog goes by this.
  void beat() const { pulse_.store(pulse() + 1, std::memory_order_relaxed); }
  uint64_t pulse() const { return pulse_.load(std::memory_order_relaxed); }
  // Both, for each step of a long scan.
  void note_step() const {
    beat();
    check_stop();
  }

  void wake();
  // Both throw Stopped. Only the first ends early at wake(), also at one since its last call.
  void wait_for_news(std::chrono::milliseconds limit);
  void pause(std::chrono::milliseconds time) const;

 private:
  Disk& disk_;
  const Clock& clock_;
  mutable std::mutex mutex_;
  std::stop_token stop_;
  std::stop_source news_;
  mutable std::atomic<uint64_t> pulse_ = 0;
  Facts facts_;
};

}  // namespace trailkeep::trail
