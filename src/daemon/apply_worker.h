#pragma once

#include <condition_variable>
#include <mutex>

#include "purger.h"
#include "reporter.h"
#include "trail_watch.h"
#include "trailkeep/apply/applier.h"
#include "worker.h"

namespace trailkeep::daemon {

// Steps an applier, and sleeps while the trail is dry.
class ApplyWorker final : public Worker {
 public:
  ApplyWorker(const Context& context, const params::ReplicatSpec& group, const apply::StartPoint& start);

  void attempt() override;
  bool is_working() const override;
  uint64_t pulse() const override { return applier_.progress().pulse + steps_; }
  uint64_t milestone() const override { return applier_.progress().revision() + rests_; }
  void describe(operations::Status& status) const override;
  Tables tables() const override { return applier_.progress().report().tables; }
  void tick(const operations::Status& status) override;
  void interrupt() override { applier_.cancel_statement(); }
  std::string progress_line() const override { return reporter_.status(); }
  std::string finish() override;
  std::string explain(const Error& error) const override;

 private:
  enum class Phase { NotConnected, Busy, AtEnd };

  bool step();
  void wake();
  void note(Phase phase);
  Phase phase() const;

  Context context_;
  const params::ReplicatSpec& group_;
  apply::Applier applier_;
  Reporter reporter_;
  std::atomic<uint64_t> steps_ = 0;
  std::atomic<uint64_t> rests_ = 0;  // steps that left nothing to do for now
  bool said_waiting_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any signal_;
  bool woken_ = false;
  Phase phase_ = Phase::NotConnected;
  uint64_t noted_pulse_ = 0;  // the applier's, when the phase was last noted
  std::optional<Instant> at_end_at_;

  std::optional<TrailWatch> watch_;
  std::optional<Purger> purger_;
};

}  // namespace trailkeep::daemon
