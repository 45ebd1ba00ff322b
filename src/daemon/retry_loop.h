#pragma once

#include <mutex>

#include "worker.h"

namespace trailkeep::daemon {

// Calls a worker again after each temporary failure, with growing pauses.
class RetryLoop {
 public:
  RetryLoop(Worker& worker, Worker::Context context) : worker_(worker), context_(std::move(context)) {}

  // Returns when the work is done or told to stop. With `once`, it gives up after 30 seconds of one outage.
  void run();

  // For any thread.
  operations::State state() const;
  // Adds the state, and the failures so far.
  void describe(operations::Status& status) const;
  // Rises with each failed attempt.
  uint64_t failures() const { return failures_; }

 private:
  struct Outage {
    SteadyTime since;
    uint64_t milestone = 0;
    std::chrono::milliseconds delay{0};
    std::string cause;
    SteadyTime logged_at;
  };

  void note_failure(const Error& error, operations::State state);
  void back_off(const Error& error);

  Worker& worker_;
  Worker::Context context_;
  std::optional<Outage> outage_;
  std::atomic<uint64_t> failures_ = 0;

  mutable std::mutex mutex_;
  operations::State idle_state_ = operations::State::Starting;  // while the worker is not working
  uint64_t retries_ = 0;
  std::string last_error_;
  std::optional<Instant> last_error_at_;
};

}  // namespace trailkeep::daemon
