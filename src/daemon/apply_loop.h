#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "trailkeep/apply/applier.h"
#include "trailkeep/operations/status.h"

namespace trailkeep::daemon {

// Steps an applier: sleeps while the trail is dry, and backs off while the target is away.
class ApplyLoop {
 public:
  struct Condition {
    operations::State state = operations::State::Starting;
    bool is_at_end = false;            // of the trail
    std::optional<Instant> at_end_at;  // when it last was
    uint64_t retries = 0;
    std::string last_error;
    std::optional<Instant> last_error_at;
  };

  ApplyLoop(apply::Applier& applier, bool once, std::stop_token stop)
      : applier_(applier), once_(once), stop_(std::move(stop)) {}

  // Returns when the group ends or is told to stop; with `once`, also at the end of the trail.
  void run();
  // From any thread: the trail may have grown.
  void wake();
  // For any thread.
  Condition condition() const;
  // Rises with each step and each failed attempt.
  uint64_t rounds() const { return rounds_; }

 private:
  using SteadyTime = std::chrono::steady_clock::time_point;

  bool step();
  void note_step(bool is_at_end);
  void note_failure(const Error& error, bool is_standby);
  void back_off(const Error& error);

  apply::Applier& applier_;
  bool once_;
  std::stop_token stop_;

  mutable std::mutex mutex_;
  std::condition_variable_any signal_;
  bool woken_ = false;
  Condition condition_;
  uint64_t noted_pulse_ = 0;  // the applier's, when the condition was last noted
  std::atomic<uint64_t> rounds_ = 0;

  struct Outage {
    SteadyTime since;
    uint64_t revision = 0;  // of the checkpoint
    std::chrono::milliseconds delay{0};
    std::string cause;
    SteadyTime logged_at;
  };
  std::optional<Outage> outage_;
  bool said_waiting_ = false;
};

}  // namespace trailkeep::daemon
