#include "trailkeep/daemon/daemon.h"

#include <csignal>
#include <future>

#include "apply_loop.h"
#include "control_socket.h"
#include "monitor.h"
#include "purger.h"
#include "reporter.h"
#include "service_manager.h"
#include "trail_watch.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/log_copy.h"
#include "trailkeep/operations/control.h"
#include "trailkeep/operations/remedy.h"
#include "trailkeep/operations/report.h"

namespace trailkeep::daemon {
namespace {

using namespace std::chrono_literals;
using operations::State;
using operations::Status;

// How long a statement may take to finish after a signal.
constexpr int kSecondsBeforeCancel = 3;

// Records an abend for `info` and for systemd, and throws it.
[[noreturn]] void abend(const params::GroupSpec& group, Status status, const apply::Checkpoint& checkpoint,
                        const Error& error) {
  status.state = State::Abended;
  status.stopped_at = real_clock().now();
  status.exit_code = static_cast<uint64_t>(error.code());
  status.reason = operations::with_remedy(group, checkpoint, error);
  write_status_file(status);
  ServiceManager::abended(status.reason);
  fail(error.code(), "{}: {}", group.name, status.reason);
}

// The applier has a thread of its own, since the database may hold it up; the loop hears the world.
class Daemon {
 public:
  Daemon(const params::GroupSpec& group, const RunOptions& options)
      : group_(group),
        once_(options.once),
        control_(loop_, group, [this](const HttpServer::Request& request) { return obey(request); }),
        applier_(group, {}, {.start = options.start, .stop = stop_.get_token()}),
        apply_loop_(applier_, options.once, stop_.get_token()),
        reporter_(group, applier_.progress()),
        observer_(group, applier_.progress(), apply_loop_),
        service_manager_(observer_) {
    loop_.on_signals({SIGTERM, SIGINT}, [this] { stop(); });
    loop_.on_signals({SIGHUP}, [this] { operations::reopen_report(group_); });
    loop_.on_signals({SIGPIPE}, [] {});
    loop_.every(1s, [this] { tick(); });
    control_.ensure();
    if (once_) {
      loop_.every(200ms, [this] { log::show_status(reporter_.status()); });
      return;
    }
    watch_.emplace(loop_, group.trail, [this] { apply_loop_.wake(); });
    if (group.monitor) monitor_.emplace(loop_, *group.monitor, observer_);
    if (group.purge.while_running) purger_.emplace(group);
  }

  void run() {
    ServiceManager::ready();
    std::future<void> applying = std::async(std::launch::async, [this] {
      const std::unique_ptr<EventLoop, void (*)(EventLoop*)> stops_loop(
          &loop_, [](EventLoop* loop) { loop->stop(); });
      apply_loop_.run();
    });
    loop_.run();
    applying.wait();
    close();
    try {
      applying.get();
    } catch (const Error& error) {
      end_with(error);
    } catch (const std::exception& error) {
      end_with({ExitCode::Bug, fmt::format("internal error: {}", error.what())});
    }
    save_status(State::Stopped);
    if (once_ && stop_.stop_requested())
      fail(ExitCode::Temporary, "{}: stopped before the end of the trail", group_.name);
  }

 private:
  void stop() {
    if (!stop_.request_stop()) return;
    log::info("stopping");
    ServiceManager::stopping();
  }

  HttpServer::Response obey(const HttpServer::Request& request) {
    const std::string line = request.method + " " + request.path;
    if (line == operations::kStatusRequest)
      return {200, to_json(observer_.status()) + "\n", "application/json"};
    if (line == operations::kStopRequest) {
      stop();
    } else if (line == operations::kResetRequest) {
      observer_.reset_counts();
    } else {
      return {404, "no such request\n"};
    }
    return {200, "ok\n"};
  }

  void tick() {
    observer_.tick();
    service_manager_.tick();
    reporter_.tick();
    if (control_.ensure()) {
      operations::reopen_report(group_);
      saved_state_.reset();
    }
    // A process that is killed leaves this behind, and so shows as abended.
    if (const State state = apply_loop_.condition().state; state != saved_state_) save_status(state);
    if (monitor_) monitor_->tick();
    if (purger_) purger_->tick(observer_.glance());
    if (stop_.stop_requested() && ++seconds_stopping_ > kSecondsBeforeCancel) applier_.cancel_statement();
  }

  // The status file is the writer's, and a standby may share its folder.
  bool is_standby() const { return apply_loop_.condition().state == State::Standby; }

  void save_status(State state) {
    saved_state_ = state;
    if (is_standby() && !has_saved_status_) return;
    has_saved_status_ = true;
    Status status = observer_.glance_with_tables();
    status.state = state;
    if (state == State::Stopped) {
      status.stopped_at = status.taken_at;
      status.reason.clear();
    }
    write_status_file(status);
  }

  [[noreturn]] void end_with(const Error& error) {
    if (is_standby() && error.code() == ExitCode::Temporary)
      fail(error.code(), "{}: {}", group_.name, error.what());
    abend(group_, observer_.glance_with_tables(), applier_.progress().checkpoint(), error);
  }

  void close() {
    log::show_status("");
    applier_.save_checkpoint_file();
    if (once_) {
      fmt::print("{}\n", reporter_.summary());
      std::fflush(stdout);
      log::write_to_copy(reporter_.summary());
    } else {
      log::info("{}", reporter_.summary());
    }
  }

  const params::GroupSpec& group_;
  bool once_;
  std::stop_source stop_;
  int seconds_stopping_ = 0;
  std::optional<State> saved_state_;
  bool has_saved_status_ = false;
  EventLoop loop_;
  ControlSocket control_;  // it outlasts the applier, so that `stop` returns with the lock released
  apply::Applier applier_;
  ApplyLoop apply_loop_;
  Reporter reporter_;
  Observer observer_;
  ServiceManager service_manager_;
  std::optional<TrailWatch> watch_;
  std::optional<Monitor> monitor_;
  std::optional<Purger> purger_;
};

}  // namespace

void run_group(const params::GroupSpec& group, const RunOptions& options) {
  operations::begin_report(group);
  std::optional<Daemon> daemon;
  try {
    daemon.emplace(group, options);
  } catch (const Error& error) {
    Status status{.started_at = real_clock().now()};
    note_group(status, group);
    abend(group, status, {}, error);
  }
  daemon->run();
}

}  // namespace trailkeep::daemon
