#include "service_manager.h"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "trailkeep/base/text.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::daemon {
namespace {

using operations::State;

void notify_systemd(const std::string& message) { sd_notify(0, message.c_str()); }

std::string first_line_of(std::string_view text) { return printable(text.substr(0, text.find('\n'))); }

std::string status_line(const Observer& observer) {
  if (observer.ticks_stalled() > 1)
    return fmt::format("No progress for {} seconds", observer.ticks_stalled());
  const operations::Status status = observer.glance();
  if (status.state == State::Starting) return "Starting";
  if (status.state == State::Standby) return "Standby: another process is the writer";
  if (status.state == State::Waiting)
    return (status.target.empty() ? "Waiting: " : "Waiting for target: ") + first_line_of(status.reason);
  if (!status.activity.empty()) return first_line_of(status.activity);
  std::string line =
      status.seqno ? fmt::format("File {}, RBA {}", *status.seqno, *status.rba) : "No checkpoint yet";
  line += status.at_eof ? ", at EOF" : ", lag " + operations::clock_text(status.lag);
  if (status.transaction_records > 0) {
    line += fmt::format(", in a transaction of {} records so far, {} applied", status.transaction_records,
                        status.transaction_changes);
  }
  return line;
}

}  // namespace

ServiceManager::ServiceManager(const Observer& observer)
    : observer_(observer), is_listening_(std::getenv("NOTIFY_SOCKET") != nullptr) {
  if (uint64_t limit = 0; sd_watchdog_enabled(0, &limit) > 0)
    watchdog_limit_ = std::chrono::microseconds(limit);
}

void ServiceManager::ready() { notify_systemd("READY=1\nSTATUS=Starting"); }

void ServiceManager::tick() {
  if (!is_listening_) return;
  const auto now = std::chrono::steady_clock::now();
  if (watchdog_limit_.count() > 0 && observer_.ticks_stalled() == 0 && now - fed_at_ >= watchdog_limit_ / 4) {
    notify_systemd("WATCHDOG=1");
    fed_at_ = now;
  }
  if (std::string line = status_line(observer_); line != status_) {
    status_ = std::move(line);
    notify_systemd("STATUS=" + status_);
  }
}

void ServiceManager::stopping() { notify_systemd("STOPPING=1"); }

void ServiceManager::abended(std::string_view reason) {
  notify_systemd("STATUS=Abended: " + first_line_of(reason));
}

}  // namespace trailkeep::daemon
