#include "trailkeep/daemon/feed_daemon.h"

#include <systemd/sd-daemon.h>

#include <csignal>
#include <future>

#include "control_socket.h"
#include "metrics.h"
#include "service_manager.h"
#include "trail_watch.h"
#include "trailkeep/apply/footing.h"
#include "trailkeep/base/host.h"
#include "trailkeep/base/log.h"
#include "trailkeep/operations/control.h"
#include "trailkeep/operations/report.h"

namespace trailkeep::daemon {
namespace {

using namespace std::chrono_literals;

class FeedDaemon {
 public:
  FeedDaemon(const params::GroupSpec& group, bool once)
      : group_(group),
        once_(once),
        control_(loop_, group, [this](const HttpServer::Request& request) { return obey(request); }) {
    own_ = {.state = operations::State::Starting,
            .pid = getpid(),
            .host = this_host(),
            .started_at = real_clock().now()};
    loop_.on_signals({SIGTERM, SIGINT}, [this] { stop(); });
    loop_.on_signals({SIGHUP}, [this] { operations::begin_report(group_); });
    loop_.on_signals({SIGPIPE}, [] {});
    loop_.every(1s, [this] { tick(); });
    if (group.role == params::GroupSpec::Role::Pump)
      watch_.emplace(loop_, group.trail, [this] { feed_.wake(); });
    tick();
  }

  void run(const std::function<void(trail::Feed&)>& attempt) {
    ServiceManager::ready();
    std::future<std::optional<Error>> working = std::async(std::launch::async, [&] {
      std::optional<Error> end = work(attempt);
      loop_.stop();
      return end;
    });
    loop_.run();
    const std::optional<Error> error = working.get();
    log::show_status("");
    own_.state = error ? operations::State::Abended : operations::State::Stopped;
    own_.reason = error ? error->what() : "";
    own_.exit_code = error ? static_cast<uint64_t>(error->code()) : 0;
    own_.stopped_at = real_clock().now();
    const operations::Status last = status();
    save(last);
    if (error) {
      ServiceManager::abended(own_.reason);
      fail(error->code(), "{}: {}", group_.name, error->what());
    }
    if (!once_) return;
    if (feed_.is_stopping()) fail(ExitCode::Temporary, "{}: stopped before the end", group_.name);
    fmt::print("{}: {} changes in {} transactions, up to CSN {}\n", group_.name,
               last.counts[mapping::Count::Changes], last.counts[mapping::Count::Transactions], last.csn);
  }

 private:
  std::optional<Error> work(const std::function<void(trail::Feed&)>& attempt) try {
    auto failing_since = std::chrono::steady_clock::now();
    for (std::chrono::milliseconds delay = 50ms;;
         delay = std::min<std::chrono::milliseconds>(2 * delay, 3s)) {
      const auto confirmed = feed_.facts().position;
      try {
        attempt(feed_);
        return std::nullopt;
      } catch (const Error& error) {
        if (error.code() != ExitCode::Temporary) return error;
        if (confirmed != feed_.facts().position || own_retries() == 0) {
          failing_since = std::chrono::steady_clock::now();
          delay = 50ms;
        }
        if (once_ && std::chrono::steady_clock::now() > failing_since + 30s) return error;
        note_failure(error);
      }
      feed_.pause(delay);
    }
  } catch (const trail::Feed::Stopped&) {
    return std::nullopt;
  } catch (const std::exception& error) {
    return Error(ExitCode::Bug, fmt::format("internal error: {}", error.what()));
  }

  uint64_t own_retries() const {
    const std::lock_guard lock(mutex_);
    return own_.retries;
  }

  void note_failure(const Error& error) {
    const std::lock_guard lock(mutex_);
    if (feed_.facts().is_connected || own_.last_error != error.what())
      log::warn("{}; trying again", error.what());
    feed_.update([](trail::Feed::Facts& facts) { facts.is_connected = facts.at_end = false; });
    own_.state = operations::State::Waiting;
    own_.reason = own_.last_error = error.what();
    own_.last_error_at = real_clock().now();
    ++own_.retries;
  }

  operations::Status status() const {
    const trail::Feed::Facts facts = feed_.facts();
    const std::lock_guard lock(mutex_);
    operations::Status status = own_;
    note_group(status, group_);
    note_checkpoint(status, checkpoint_of(facts), "process");
    if (facts.is_connected && !own_.stopped_at) {
      status.state = operations::State::Running;
      status.reason.clear();
    }
    status.at_eof = facts.at_end;
    if (facts.at_end) status.lag = status.lag_at_checkpoint = 0ms;
    status.counts = status.totals;
    if (!own_.stopped_at) status.retained_wal_bytes = facts.retained_wal_bytes;
    status.activity = facts.activity;
    status.warnings = facts.warnings;
    if (watch_) note_trail(status);
    return status;
  }

  static apply::Checkpoint checkpoint_of(const trail::Feed::Facts& facts) {
    apply::Checkpoint checkpoint{.commit_time = facts.commit_time};
    if (!facts.position) return checkpoint;
    checkpoint.revision = 1;
    checkpoint.cursor = {*facts.position};
    if (!facts.csn.empty()) checkpoint.csn.emplace(facts.csn);
    checkpoint.totals[mapping::Count::Transactions] = facts.transactions;
    checkpoint.totals[mapping::Count::Changes] = facts.changes;
    checkpoint.written_at = facts.confirmed_at.value_or(Instant());
    return checkpoint;
  }

  // The checkpoint file is for `info` and for purging; no feed resumes from it.
  void save(const operations::Status& status) {
    if (std::exchange(saved_state_, status.state) != status.state) write_status_file(status);
    const trail::Feed::Facts facts = feed_.facts();
    if (!facts.position || (facts.position == saved_position_ && !status.stopped_at)) return;
    saving_.attempt([&] {
      // Taken as a file is entered, so that one which replaces it later is not vouched for.
      if (!group_.trail.empty() && (!saved_position_ || saved_position_->seqno != facts.position->seqno)) {
        const trail::Reader reader(real_files(), {.trail = group_.trail});
        file_identity_ = apply::identity_of_file(real_files(), reader.path_of(facts.position->seqno));
      }
      apply::Checkpoint checkpoint = checkpoint_of(facts);
      checkpoint.cursor->file_identity = file_identity_;
      write_checkpoint_file(real_files(), apply::checkpoint_path(group_.state_dir, group_.name), checkpoint);
      saved_position_ = facts.position;
    });
  }

  void tick() {
    control_.ensure();
    const operations::Status now = status();
    save(now);
    log::show_status(now.activity);
    sd_notifyf(0, "WATCHDOG=1\nSTATUS=%s", std::string(name_of(now.state)).c_str());
    if (once_ || !group_.monitor || monitor_) return;
    listening_.attempt([this] {
      monitor_.emplace(loop_, *group_.monitor,
                       [this](const HttpServer::Request& request) { return report(request); });
    });
  }

  void stop() {
    if (!feed_.stop()) return;
    log::info("stopping");
    ServiceManager::stopping();
  }

  HttpServer::Response obey(const HttpServer::Request& request) {
    const std::string line = request.method + " " + request.path;
    if (line == operations::kStatusRequest) return report({"GET", "/status.json"});
    if (line != operations::kStopRequest) return {404, "no such request\n"};
    stop();
    return {200, "ok\n"};
  }

  HttpServer::Response report(const HttpServer::Request& request) const {
    const operations::Status now = status();
    if (request.method != "GET") return {405, "this server is read-only\n"};
    if (request.path == "/metrics") return {200, to_metrics(now), "text/plain; version=0.0.4; charset=utf-8"};
    if (request.path == "/status.json") return {200, to_json(now) + "\n", "application/json"};
    if (request.path != "/readyz") return {404, "there are /metrics, /status.json and /readyz\n"};
    return {now.state == operations::State::Running ? 200U : 503U, fmt::format("{}\n", name_of(now.state))};
  }

  const params::GroupSpec& group_;
  bool once_;
  trail::Feed feed_;
  mutable std::mutex mutex_;
  operations::Status own_;  // what the feed itself does not know
  std::optional<operations::State> saved_state_;
  std::optional<Position> saved_position_;
  std::string file_identity_;  // of that position's file
  EventLoop loop_;
  ControlSocket control_;
  std::optional<TrailWatch> watch_;
  std::optional<HttpServer> monitor_;
  Nuisance saving_;
  Nuisance listening_;
};

}  // namespace

void run_feed(const params::GroupSpec& group, bool once, const std::function<void(trail::Feed&)>& attempt) {
  operations::begin_report(group);
  FeedDaemon(group, once).run(attempt);
}

}  // namespace trailkeep::daemon
