#include "trailkeep/daemon/daemon.h"

#include <csignal>
#include <future>

#include "apply_loop.h"
#include "reporter.h"
#include "trail_watch.h"
#include "trailkeep/base/log.h"

namespace trailkeep::daemon {
namespace {

using namespace std::chrono_literals;

// How long a statement may take to finish after a signal.
constexpr int kSecondsBeforeCancel = 3;

// The applier has a thread of its own, since the database may hold it up; the loop hears the world.
class Daemon {
 public:
  Daemon(const params::GroupSpec& group, const RunOptions& options)
      : once_(options.once),
        applier_(group, {}, {.start = options.start, .stop = stop_.get_token()}),
        apply_loop_(applier_, options.once, stop_.get_token()),
        reporter_(group, applier_.progress()) {
    loop_.on_signals({SIGTERM, SIGINT}, [this] {
      if (stop_.request_stop()) log::info("stopping");
    });
    loop_.on_signals({SIGHUP, SIGPIPE}, [] {});
    loop_.every(1s, [this] { tick(); });
    if (once_) {
      loop_.every(200ms, [this] { log::show_status(reporter_.status()); });
    } else {
      watch_.emplace(loop_, group.trail, [this] { apply_loop_.wake(); });
    }
  }

  void run() {
    std::future<void> applying = std::async(std::launch::async, [this] {
      const std::unique_ptr<EventLoop, void (*)(EventLoop*)> stops_loop(
          &loop_, [](EventLoop* loop) { loop->stop(); });
      apply_loop_.run();
    });
    loop_.run();
    applying.wait();
    close();
    applying.get();
    if (once_ && stop_.stop_requested()) fail(ExitCode::Temporary, "stopped before the end of the trail");
  }

 private:
  void tick() {
    reporter_.tick();
    if (stop_.stop_requested() && ++seconds_stopping_ > kSecondsBeforeCancel) applier_.cancel_statement();
  }

  void close() {
    log::show_status("");
    applier_.save_checkpoint_file();
    if (once_) {
      fmt::print("{}\n", reporter_.summary());
    } else {
      log::info("{}", reporter_.summary());
    }
  }

  bool once_;
  std::stop_source stop_;
  int seconds_stopping_ = 0;
  apply::Applier applier_;
  ApplyLoop apply_loop_;
  Reporter reporter_;
  EventLoop loop_;
  std::optional<TrailWatch> watch_;
};

}  // namespace

void run_group(const params::GroupSpec& group, const RunOptions& options) {
  try {
    Daemon(group, options).run();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", group.name, error.what());
  }
}

}  // namespace trailkeep::daemon
