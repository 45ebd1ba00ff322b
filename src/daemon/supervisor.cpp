#include <csignal>
#include <future>

#include "apply_worker.h"
#include "control_socket.h"
#include "monitor.h"
#include "producer_worker.h"
#include "service_manager.h"
#include "trailkeep/base/exit_code.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/log_copy.h"
#include "trailkeep/daemon/daemon.h"
#include "trailkeep/operations/advice.h"
#include "trailkeep/operations/control.h"
#include "trailkeep/operations/report.h"

namespace trailkeep::daemon {
namespace {

using namespace std::chrono_literals;
using operations::State;
using operations::Status;
using MakeWorker = std::function<std::unique_ptr<Worker>(const Worker::Context&)>;

// How long a statement may take to finish after a signal.
constexpr int kSecondsBeforeCancel = 3;

// Records an abend for `info` and for systemd, and throws it.
[[noreturn]] void abend(const params::GroupSpec& group, Status status, ErrorCode code, std::string reason) {
  status.state = State::Abended;
  status.stopped_at = real_clock().now();
  status.error_code = code.name;
  status.exit_code = static_cast<uint64_t>(exit_code_of(code.category));
  status.reason = std::move(reason);
  write_status_file(status);
  ServiceManager::abended(status.reason);
  fail(code, "{}: {}", group.name, status.reason);
}

// The worker has a thread of its own, since a database or a disk may hold it up; the loop hears the world.
class Supervisor {
 public:
  Supervisor(const params::GroupSpec& group, const RunOptions& options, const MakeWorker& make_worker)
      : group_(group),
        once_(options.once),
        control_(loop_, group, [this](const HttpServer::Request& request) { return obey(request); }),
        worker_(make_worker(context())),
        retries_(*worker_, context()),
        observer_(group, *worker_, retries_),
        service_manager_(observer_) {
    loop_.on_signals({SIGTERM, SIGINT}, [this] { stop(); });
    loop_.on_signals({SIGHUP}, [this] { operations::reopen_report(group_); });
    loop_.on_signals({SIGPIPE}, [] {});
    loop_.every(1s, [this] { tick(); });
    control_.ensure();
    if (once_) loop_.every(200ms, [this] { log::show_status(worker_->progress_line()); });
    if (!once_ && group.monitor) monitor_.emplace(loop_, *group.monitor, observer_);
  }

  void run() {
    ServiceManager::ready();
    std::future<void> working = std::async(std::launch::async, [this] {
      const std::unique_ptr<EventLoop, void (*)(EventLoop*)> stops_loop(
          &loop_, [](EventLoop* loop) { loop->stop(); });
      retries_.run();
    });
    loop_.run();
    working.wait();
    close();
    try {
      working.get();
    } catch (const Error& error) {
      end_with(error);
    } catch (const std::exception& error) {
      end_with({errors::kBug, fmt::format("internal error: {}", error.what())});
    }
    save_status(State::Stopped);
    if (once_ && stop_.stop_requested())
      fail(errors::kStoppedEarly, "{}: stopped before the end{}", group_.name,
           group_.role() == params::Role::Replicat ? " of the trail" : "");
  }

 private:
  Worker::Context context() { return {group_, loop_, stop_.get_token(), once_}; }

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
    worker_->tick(observer_.glance());
    if (control_.ensure()) {
      operations::reopen_report(group_);
      saved_state_.reset();
    }
    // A process that is killed leaves this behind, and so shows as abended.
    if (const State state = retries_.state(); state != saved_state_) save_status(state);
    if (monitor_) monitor_->tick();
    if (stop_.stop_requested() && ++seconds_stopping_ > kSecondsBeforeCancel) worker_->interrupt();
  }

  // The status file is the writer's, and a standby may share its folder.
  bool is_standby() const { return retries_.state() == State::Standby; }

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
    if (is_standby() && error.is_temporary()) fail(error.code(), "{}: {}", group_.name, error.what());
    abend(group_, observer_.glance_with_tables(), error.code(), worker_->explain(error));
  }

  void close() {
    log::show_status("");
    const std::string summary = worker_->finish();
    if (summary.empty()) return;
    if (once_) {
      fmt::print("{}\n", summary);
      std::fflush(stdout);
      log::write_to_copy(summary);
    } else {
      log::info("{}", summary);
    }
  }

  const params::GroupSpec& group_;
  bool once_;
  std::stop_source stop_;
  int seconds_stopping_ = 0;
  std::optional<State> saved_state_;
  bool has_saved_status_ = false;
  EventLoop loop_;
  ControlSocket control_;  // it outlasts the worker, so that `stop` returns with the lock released
  std::unique_ptr<Worker> worker_;
  RetryLoop retries_;
  Observer observer_;
  ServiceManager service_manager_;
  std::optional<Monitor> monitor_;
};

void supervise(const params::GroupSpec& group, const RunOptions& options, const MakeWorker& make_worker) {
  operations::begin_report(group);
  std::optional<Supervisor> supervisor;
  try {
    supervisor.emplace(group, options, make_worker);
  } catch (const Error& error) {
    Status status{.started_at = real_clock().now()};
    note_group(status, group);
    const auto* replicat = group.as<params::ReplicatSpec>();
    abend(group, status, error.code(),
          replicat ? operations::with_advice(*replicat, {}, error) : error.what());
  }
  supervisor->run();
}

}  // namespace

void run_replicat(const params::ReplicatSpec& group, const RunOptions& options) {
  supervise(group, options, [&](const Worker::Context& context) {
    return std::make_unique<ApplyWorker>(context, group, options.start);
  });
}

void run_producer(const params::GroupSpec& group, const RunOptions& options,
                  const std::function<void(trail::WorkerControl&)>& attempt) {
  supervise(group, options, [&](const Worker::Context& context) {
    return std::make_unique<ProducerWorker>(context, attempt);
  });
}

}  // namespace trailkeep::daemon
