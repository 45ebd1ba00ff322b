#include "observer.h"

#include <unistd.h>

#include "trailkeep/base/host.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::daemon {
namespace {

using operations::State;
using std::chrono::floor;

}  // namespace

Observer::Observer(const params::GroupSpec& group, const apply::Progress& progress, const ApplyLoop& loop)
    : group_(group),
      progress_(progress),
      loop_(loop),
      host_(this_host()),
      hour_(floor<std::chrono::hours>(started_at_)) {}

void Observer::tick() {
  const Instant now = real_clock().now();
  const uint64_t signs = progress_.pulse + loop_.rounds();
  const bool moved = std::exchange(signs_of_life_, signs) != signs;
  if (moved) progress_at_ = now;
  ticks_stalled_ = moved || KnownWait::is_under_way() ? 0 : ticks_stalled_ + 1;

  const auto hour = floor<std::chrono::hours>(now);
  if (hour == hour_) return;
  at_hour_ = progress_.report().tables;
  if (floor<std::chrono::days>(hour) != floor<std::chrono::days>(hour_)) at_day_ = at_hour_;
  hour_ = hour;
}

void Observer::reset_counts() {
  at_reset_ = progress_.report().tables;
  reset_at_ = real_clock().now();
}

operations::Status Observer::glance() const {
  const ApplyLoop::Condition condition = loop_.condition();
  operations::Status status{.state = condition.state,
                            .pid = getpid(),
                            .host = host_,
                            .started_at = started_at_,
                            .at_eof = condition.is_at_end,
                            .transaction_records = progress_.transaction_records,
                            .transaction_changes = progress_.transaction_changes,
                            .progress_at = progress_at_,
                            .retries = condition.retries,
                            .last_error = condition.last_error,
                            .last_error_at = condition.last_error_at,
                            .counts = progress_.counts(),
                            .reset_at = reset_at_};
  if (status.state == State::Waiting) status.reason = status.last_error;
  note_group(status, group_);
  note_checkpoint(status, progress_.checkpoint(), "process");
  // After a quiet time the last commit is old, but what waits now was not in the trail a moment ago.
  if (condition.at_end_at > status.checkpoint_at) status.lag = time_since(condition.at_end_at, status);
  if (status.at_eof) status.lag = std::chrono::milliseconds(0);
  return status;
}

operations::Status Observer::status() const {
  operations::Status status = glance_with_tables();
  if (status.checkpoint_from.empty()) note_checkpoint_file(status);
  note_trail(status);
  return status;
}

operations::Status Observer::glance_with_tables() const {
  operations::Status status = glance();
  for (const auto& table : progress_.report().tables) {
    const auto since = [&](const Tables& earlier) {
      mapping::Counts counts = table.second;
      if (const auto found = earlier.find(table.first); found != earlier.end()) {
        for (size_t i = 0; i < counts.values.size(); ++i) counts.values[i] -= found->second.values[i];
      }
      return counts;
    };
    status.tables.push_back({table.first.source, table.first.target, table.second, since(at_day_),
                             since(at_hour_), since(at_reset_)});
  }
  return status;
}

}  // namespace trailkeep::daemon
