#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "trailkeep/apply/progress.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

class Session;

// What one step came to.
struct Step {
  enum class Kind {
    Busy,      // there is more to do now
    Idle,      // all that can be applied is committed
    Deferred,  // the next transaction is waiting for its time
    Ended,     // the group has reached its END time, or was told to stop
  };

  Kind kind = Kind::Busy;
  // While idle or deferred: when there will be work to do even if the trail does not grow.
  std::optional<Instant> wake_at;
};

// Applies one group's trail to its target, exactly once. It never waits for the trail: its caller does.
class Applier {
 public:
  struct Options {
    StartPoint start;
    // Requesting it makes a step return soon, with whole transactions committed and the rest rolled back.
    std::stop_token stop;
    // The memory of one batch; two are in use at a time.
    size_t batch_bytes = size_t{24} << 20;
  };

  // The group must outlive it.
  Applier(const params::ReplicatSpec& group, Services services, Options options);
  ~Applier();

  // Connects if need be, and applies about one batch. After an Error(Temporary) it may be called again; any
  // other Error is final, and every whole transaction before the fault has been committed.
  Step step();
  // Brings the checkpoint file up to date. As it is only a copy, a failure is logged and tried again later.
  void save_checkpoint_file();

  // For the thread that steps.
  const trail::Reader& reader() const { return reader_; }
  // For any thread.
  const Progress& progress() const { return progress_; }
  void cancel_statement();

 private:
  void connect();
  void probe_target();
  void disconnect();

  const params::ReplicatSpec& group_;
  Services services_;
  Options options_;
  Progress progress_;
  trail::Reader reader_;
  std::optional<Instant> end_time_;

  std::mutex target_mutex_;  // for cancel_statement
  std::unique_ptr<target::Target> target_;
  std::unique_ptr<target::Target> standing_by_;  // kept, since a standby asks for the lock again and again
  std::unique_ptr<Session> session_;
  std::chrono::steady_clock::time_point probed_at_ = std::chrono::steady_clock::now();

  uint64_t saved_revision_ = 0;
  Instant saved_at_;
  std::string save_problem_;
};

}  // namespace trailkeep::apply
