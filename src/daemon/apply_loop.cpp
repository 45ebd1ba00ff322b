#include "apply_loop.h"

#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/log.h"

namespace trailkeep::daemon {
namespace {

using namespace std::chrono_literals;
using operations::State;

constexpr std::chrono::milliseconds kFirstRetryDelay = 50ms;
constexpr std::chrono::milliseconds kLongestRetryDelay = 3s;
constexpr std::chrono::milliseconds kLongestStandbyDelay = 2s;
constexpr auto kPatienceWithOnce = 30s;
constexpr auto kOutageLogInterval = 60s;

}  // namespace

void ApplyLoop::run() {
  while (true) {
    try {
      if (!step()) return;
    } catch (const Error& error) {
      if (error.code() != ExitCode::Temporary) throw;
      if (stop_.stop_requested()) return;
      back_off(error);
      if (stop_.stop_requested()) return;
    }
  }
}

void ApplyLoop::wake() {
  {
    const std::lock_guard lock(mutex_);
    woken_ = true;
  }
  signal_.notify_one();
}

// A step can take long, and meanwhile the pulse shows that the applier has connected, or has found work.
ApplyLoop::Condition ApplyLoop::condition() const {
  const std::lock_guard lock(mutex_);
  Condition condition = condition_;
  if (applier_.progress().pulse != noted_pulse_) {
    condition.state = State::Running;
    condition.is_at_end = false;
  }
  return condition;
}

void ApplyLoop::note_step(bool is_at_end) {
  ++rounds_;
  const std::lock_guard lock(mutex_);
  noted_pulse_ = applier_.progress().pulse;
  condition_.state = State::Running;
  condition_.is_at_end = is_at_end;
  if (is_at_end) condition_.at_end_at = real_clock().now();
}

void ApplyLoop::note_failure(const Error& error, bool is_standby) {
  ++rounds_;
  const std::lock_guard lock(mutex_);
  noted_pulse_ = applier_.progress().pulse;
  condition_.state = is_standby ? State::Standby : State::Waiting;
  condition_.is_at_end = false;
  if (is_standby) return;
  ++condition_.retries;
  condition_.last_error = error.what();
  condition_.last_error_at = real_clock().now();
}

// False once there is no more to do.
bool ApplyLoop::step() {
  using Kind = apply::Step::Kind;
  const apply::Step step = applier_.step();
  note_step(step.kind == Kind::Idle);
  if (step.kind == Kind::Busy) return true;
  outage_.reset();
  if (step.kind == Kind::Ended) return false;

  if (!applier_.reader().found_a_file()) {
    const std::string first = applier_.reader().path_of(0);
    if (once_) fail(ExitCode::TrailMissing, "the trail has no file, such as {}", first);
    if (!std::exchange(said_waiting_, true))
      log::info("waiting for the trail's first file, such as {}", first);
  }
  if (once_) return false;

  std::unique_lock lock(mutex_);
  signal_.wait_until(lock, stop_, step.wake_at.value_or(real_clock().now() + 1h), [this] { return woken_; });
  woken_ = false;
  return true;
}

void ApplyLoop::back_off(const Error& error) {
  const SteadyTime now = std::chrono::steady_clock::now();
  const bool is_standby = dynamic_cast<const apply::OtherWriter*>(&error) != nullptr;
  note_failure(error, is_standby);
  const uint64_t revision = applier_.progress().revision();
  if (!outage_ || outage_->revision != revision) outage_ = {now, revision, kFirstRetryDelay};
  if (once_ && now - outage_->since >= kPatienceWithOnce) {
    fail(ExitCode::Temporary, "{}; gave up after {} seconds", error.what(), kPatienceWithOnce.count());
  }
  if (outage_->cause != error.what() || (!is_standby && now - outage_->logged_at >= kOutageLogInterval)) {
    log::write(is_standby ? log::Level::Info : log::Level::Warning,
               fmt::format("{}; {}", error.what(), is_standby ? "standing by" : "trying again"));
    outage_->cause = error.what();
    outage_->logged_at = now;
  }
  SteadyTime until = now + std::exchange(outage_->delay, std::min(outage_->delay * 2, kLongestRetryDelay));
  if (is_standby) until = std::min(until, now + kLongestStandbyDelay);
  if (once_) until = std::min(until, outage_->since + kPatienceWithOnce);
  const KnownWait waiting;
  std::unique_lock lock(mutex_);
  signal_.wait_until(lock, stop_, until, [] { return false; });
}

}  // namespace trailkeep::daemon
