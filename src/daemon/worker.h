#pragma once

#include <map>
#include <stop_token>

#include "event_loop.h"
#include "trailkeep/apply/progress.h"
#include "trailkeep/base/error.h"
#include "trailkeep/operations/status.h"

namespace trailkeep::daemon {

// The work of one group: apply, extract, pump or collect. The supervisor gives it a thread, retries, signals,
// status files, monitoring and the watchdog.
class Worker {
 public:
  // What a worker gets from its supervisor. All of it outlives the worker.
  struct Context {
    const params::GroupSpec& group;
    EventLoop& loop;
    std::stop_token stop;
    bool once;
  };
  using Tables = std::map<apply::TablePair, mapping::Counts>;

  virtual ~Worker() = default;

  // On the worker's thread. Returns when the work is done or told to stop. After Error(Temporary) it is
  // called again.
  virtual void attempt() = 0;

  // For any thread. Whether the latest attempt has got going, and has not failed.
  virtual bool is_working() const = 0;
  // Rises whenever the work moves, or finds that there is nothing to do.
  virtual uint64_t pulse() const = 0;
  // Changes when work has been made durable, or has caught up. That ends an outage.
  virtual uint64_t milestone() const = 0;

  // The rest is for the loop's thread. Adds the checkpoint, lag and counts, and touches no file.
  virtual void describe(operations::Status& status) const = 0;
  virtual Tables tables() const { return {}; }
  // About once a second.
  virtual void tick(const operations::Status& status) = 0;
  // Breaks off what keeps the worker from stopping.
  virtual void interrupt() {}
  // One line, for a terminal.
  virtual std::string progress_line() const = 0;
  // After the last attempt: saves what is left to save. Returns totals for people, if it has any.
  virtual std::string finish() = 0;
  // The error's text, with the way to resume.
  virtual std::string explain(const Error& error) const { return error.what(); }
};

}  // namespace trailkeep::daemon
