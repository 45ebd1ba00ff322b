#pragma once

#include <chrono>
#include <string>

#include "observer.h"

namespace trailkeep::daemon {

// Tells systemd how the group is, if systemd started it.
class ServiceManager {
 public:
  explicit ServiceManager(const Observer& observer);

  static void ready();
  // After each of the observer's ticks.
  void tick();
  static void stopping();
  static void abended(std::string_view reason);

 private:
  const Observer& observer_;
  bool is_listening_;
  std::chrono::microseconds watchdog_limit_{0};
  std::chrono::steady_clock::time_point fed_at_;
  std::string status_;
};

}  // namespace trailkeep::daemon
