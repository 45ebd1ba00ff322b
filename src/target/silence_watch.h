#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <thread>

#include "trailkeep/base/known_wait.h"

namespace trailkeep::target {

// How to ask one kind of server about a session.
struct SessionSql {
  const char* session;  // gives this session's id
  const char* server;   // gives a value that no other server does
  const char* at_work;  // given an id, has a row if that session is not waiting for its client
};

// Ends a connection on which a reply will never come.
//
// TCP notices a host that has vanished, but a hung proxy or a frozen server still answers its keepalives. Nor
// will a time limit do, since a statement may rightly take any time. So when a call has waited for a while
// with no byte going either way, a thread asks whether the server is at work on it. If not, it shuts the
// socket down, and the call fails as for any lost connection.
class SilenceWatch {
 public:
  // For as long as a call needs the server.
  class Wait {
   public:
    explicit Wait(SilenceWatch& watch) : watch_(watch) {
      clockid_t clock{};
      pthread_getcpuclockid(pthread_self(), &clock);
      watch_.waiters_clock_.store(clock, std::memory_order_relaxed);
      ++watch_.waits_;
    }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() { --watch_.waits_; }

   private:
    SilenceWatch& watch_;
    KnownWait known_;
  };

  // Within a Wait, for as long as the caller is busy with something else.
  class Pause {
   public:
    explicit Pause(SilenceWatch& watch) : watch_(watch), waits_(watch.waits_.exchange(0)) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { watch_.waits_.store(waits_, std::memory_order_relaxed); }

   private:
    SilenceWatch& watch_;
    int waits_;
  };

  // In place of any earlier start. With no `is_at_work`, no statement may be slow.
  void start(int socket, std::function<bool()> is_at_work = {});

 private:
  void watch(const std::stop_token& stop, int socket, const std::function<bool()>& is_at_work) const;

  std::atomic<int> waits_ = 0;
  std::atomic<clockid_t> waiters_clock_ = CLOCK_PROCESS_CPUTIME_ID;  // counts that thread's processor time
  std::jthread thread_;
};

}  // namespace trailkeep::target
