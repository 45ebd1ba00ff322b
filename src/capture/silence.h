#pragma once

#include <chrono>

#include "trailkeep/params/extract_spec.h"
#include "trailkeep/trail/worker_control.h"

namespace trailkeep::capture {

// Tells a session that will never answer from one that is slow.
//
// TCP notices a host that has vanished, but a frozen process or a hung proxy still answers its keepalives. So
// after a silence a second connection asks the server what the session is doing. One that waits for a lock
// may take any time. One that is idle, or gone, is given up. So is one that looks busy for too long, since a
// frozen process looks as it last did; real work then gets more time on the next attempt.
class Silence {
 public:
  Silence(const params::ExtractSpec& group, const trail::WorkerControl& worker)
      : group_(group), worker_(worker) {}

  // Until this is called, the session is given up unasked.
  void watch(int process_id) { process_id_ = process_id; }
  void note_input() { quiet_ = busy_ = {}; }
  // Waits are added up, and not the time, so that a process that was frozen does not blame its server. Throws
  // Error(Temporary) to give the session up, after asking the server to end it.
  void note_wait(std::chrono::milliseconds waited);

 private:
  bool deserves_more_time();
  bool may_stay_busy();

  const params::ExtractSpec& group_;
  const trail::WorkerControl& worker_;
  int process_id_ = 0;
  std::chrono::milliseconds quiet_{0};
  std::chrono::milliseconds busy_{0};
};

}  // namespace trailkeep::capture
