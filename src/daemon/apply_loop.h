#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "trailkeep/apply/applier.h"

namespace trailkeep::daemon {

// Steps an applier: sleeps while the trail is dry, and backs off while the target is away.
class ApplyLoop {
 public:
  ApplyLoop(apply::Applier& applier, bool once, std::stop_token stop)
      : applier_(applier), once_(once), stop_(std::move(stop)) {}

  // Returns when the group ends or is told to stop; with `once`, also at the end of the trail.
  void run();
  // From any thread: the trail may have grown.
  void wake();

 private:
  using SteadyTime = std::chrono::steady_clock::time_point;

  bool step();
  void back_off(const Error& error);

  apply::Applier& applier_;
  bool once_;
  std::stop_token stop_;

  std::mutex mutex_;
  std::condition_variable_any signal_;
  bool woken_ = false;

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
