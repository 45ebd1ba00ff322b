#include "retry_loop.h"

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

void RetryLoop::run() {
  while (true) {
    try {
      return worker_.attempt();
    } catch (const Error& error) {
      if (!error.is_temporary()) throw;
      if (context_.stop.stop_requested()) return;
      back_off(error);
      if (context_.stop.stop_requested()) return;
    }
  }
}

State RetryLoop::state() const {
  if (worker_.is_working()) return State::Running;
  const std::lock_guard lock(mutex_);
  return idle_state_;
}

void RetryLoop::describe(operations::Status& status) const {
  status.state = state();
  const std::lock_guard lock(mutex_);
  status.retries = retries_;
  status.last_error = last_error_;
  status.last_error_at = last_error_at_;
  if (status.state == State::Waiting) status.reason = last_error_;
}

void RetryLoop::note_failure(const Error& error, State state) {
  ++failures_;
  const std::lock_guard lock(mutex_);
  idle_state_ = state;
  if (state == State::Standby) return;
  ++retries_;
  last_error_ = error.what();
  last_error_at_ = real_clock().now();
}

void RetryLoop::back_off(const Error& error) {
  const SteadyTime now = std::chrono::steady_clock::now();
  const bool is_standby = error.code() == errors::kOtherWriter;
  note_failure(error, is_standby ? State::Standby : State::Waiting);
  const uint64_t milestone = worker_.milestone();
  if (!outage_ || outage_->milestone != milestone) outage_ = {now, milestone, kFirstRetryDelay};
  if (context_.once && now - outage_->since >= kPatienceWithOnce)
    fail(error.code(), "{}; gave up after {} seconds", error.what(), kPatienceWithOnce.count());
  if (outage_->cause != error.what() || (!is_standby && now - outage_->logged_at >= kOutageLogInterval)) {
    log::write(is_standby ? log::Level::Info : log::Level::Warning,
               fmt::format("{}; {}", with_code(error), is_standby ? "standing by" : "trying again"));
    outage_->cause = error.what();
    outage_->logged_at = now;
  }
  SteadyTime until = now + std::exchange(outage_->delay, std::min(outage_->delay * 2, kLongestRetryDelay));
  if (is_standby) until = std::min(until, now + kLongestStandbyDelay);
  if (context_.once) until = std::min(until, outage_->since + kPatienceWithOnce);
  const KnownWait waiting;
  sleep_unless_stopped(std::chrono::ceil<std::chrono::milliseconds>(until - now), context_.stop);
}

}  // namespace trailkeep::daemon
