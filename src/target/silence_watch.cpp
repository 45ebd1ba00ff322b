#include "silence_watch.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <utility>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/log.h"

namespace trailkeep::target {
namespace {

constexpr std::chrono::seconds kTimeBetweenLooks(2);
// Looks are counted, and not the time, so that a process that was frozen does not blame its server.
constexpr int kLooksUntilSilent = 10;

std::chrono::nanoseconds time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// A Unix socket does not say when a byte last passed, but none has if the thread that uses it has not run.
bool is_quiet(int socket, bool has_waiter_run) {
  tcp_info info{};
  socklen_t length = sizeof info;
  if (getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &length) != 0) return !has_waiter_run;
  return std::chrono::milliseconds(std::min(info.tcpi_last_data_sent, info.tcpi_last_data_recv)) >=
         kTimeBetweenLooks;
}

// Encoding a huge value on a slow host leaves the connection quiet too.
bool has_been_busy(std::clock_t& since) {
  constexpr std::clock_t kBusy = CLOCKS_PER_SEC * kTimeBetweenLooks.count() / 10;
  const std::clock_t before = std::exchange(since, std::clock());
  return since - before >= kBusy;
}

}  // namespace

void SilenceWatch::watch(const std::stop_token& stop, int socket,
                         const std::function<bool()>& is_at_work) const {
  KnownWait::ignore_this_thread();
  std::chrono::nanoseconds waiters_time{};
  const auto is_waiting_in_silence = [&] {
    const auto before = std::exchange(waiters_time, time_on(waiters_clock_));
    return waits_ > 0 && is_quiet(socket, waiters_time != before);
  };
  std::clock_t processor_time = std::clock();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  for (int looks = 0;
       !never.wait_for(lock, stop, kTimeBetweenLooks, [&] { return stop.stop_requested(); });) {
    looks = !has_been_busy(processor_time) && is_waiting_in_silence() ? looks + 1 : 0;
    if (looks < kLooksUntilSilent) continue;
    looks = 0;
    // The reply may have come while the question was asked.
    if ((is_at_work && is_at_work()) || !is_waiting_in_silence()) continue;
    log::warn("a connection to the target has been silent for {} seconds, and is given up",
              (kTimeBetweenLooks * kLooksUntilSilent).count());
    shutdown(socket, SHUT_RDWR);
    return;
  }
}

// The thread has a descriptor of its own, since the client closes its one whenever it likes.
void SilenceWatch::start(int socket, std::function<bool()> is_at_work) {
  thread_ = std::jthread([this, own = Descriptor(fcntl(socket, F_DUPFD_CLOEXEC, 0)),
                          is_at_work = std::move(is_at_work)](const std::stop_token& stop) {
    watch(stop, own.get(), is_at_work);
  });
}

}  // namespace trailkeep::target
