#pragma once

namespace trailkeep {

// Marks a wait that may rightly take any time, such as a statement or a pause between attempts, so that a
// watchdog can tell it from a hang.
class KnownWait {
 public:
  KnownWait();
  KnownWait(const KnownWait&) = delete;
  KnownWait& operator=(const KnownWait&) = delete;
  ~KnownWait();

  static bool is_under_way();
  // For a thread whose waits say nothing about the main work.
  static void ignore_this_thread();
};

}  // namespace trailkeep
