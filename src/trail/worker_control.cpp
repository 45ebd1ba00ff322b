#include "trailkeep/trail/worker_control.h"

namespace trailkeep::trail {

void WorkerControl::wake() {
  const std::lock_guard lock(mutex_);
  news_.request_stop();
}

// Only this replaces news_, so it needs no lock to read it.
void WorkerControl::wait_for_news(std::chrono::milliseconds limit) {
  const std::stop_callback on_stop(stop_, [this] { wake(); });
  clock_.sleep(limit, news_.get_token());
  check_stop();
  const std::lock_guard lock(mutex_);
  if (news_.stop_requested()) news_ = {};
}

void WorkerControl::pause(std::chrono::milliseconds time) const {
  clock_.sleep(time, stop_);
  check_stop();
}

}  // namespace trailkeep::trail
