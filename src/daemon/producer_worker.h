#pragma once

#include <functional>

#include "best_effort.h"
#include "trail_watch.h"
#include "trailkeep/trail/worker_control.h"
#include "worker.h"

namespace trailkeep::daemon {

// An extract, a pump or a collector, each of which tells how it is doing through a trail::WorkerControl.
class ProducerWorker final : public Worker {
 public:
  ProducerWorker(const Context& context, std::function<void(trail::WorkerControl&)> work);

  void attempt() override;
  bool is_working() const override;
  uint64_t pulse() const override { return worker_.pulse(); }
  uint64_t milestone() const override { return milestones_; }
  void describe(operations::Status& status) const override;
  void tick(const operations::Status& status) override;
  std::string progress_line() const override { return worker_.facts().activity; }
  std::string finish() override;

 private:
  void save_checkpoint();

  Context context_;
  std::function<void(trail::WorkerControl&)> work_;
  trail::WorkerControl worker_;
  std::atomic<uint64_t> milestones_ = 0;
  // Attempts in a row that connected, and failed before they had done anything; and the work done until then.
  std::atomic<int> vain_attempts_ = 0;
  std::atomic<uint64_t> done_at_failure_ = 0;
  bool is_done_ = false;  // and not just stopped
  std::optional<Instant> at_end_at_;
  std::optional<Position> saved_position_;
  std::string file_identity_;  // of that position's file
  BestEffort saving_;
  std::optional<TrailWatch> watch_;
};

}  // namespace trailkeep::daemon
