#pragma once

#include <functional>
#include <future>
#include <memory>
#include <stop_token>
#include <string>

#include "trailkeep/target/target.h"

namespace trailkeep::target {

// How one kind of server does what a leased lock needs.
struct LockSql {
  // Each has one parameter, a lock's key.
  const char* try_lock;  // gives a value if it took the lock
  const char* owner;     // gives the id of the session that has it
  // Ends the session whose id stands for {}.
  const char* evict;
  // Makes the server end this session after {} seconds of silence.
  const char* expire;
  // What the server calls a lock.
  std::function<std::string(std::string_view)> key_of = [](std::string_view name) {
    return std::string(name);
  };
};

// A lock that cannot outlive its owner by long, though the owner's host vanish or its process freeze.
//
// A server keeps a lock for as long as it believes in the connection, and a writer's connection may rightly
// be silent for any time. So the owner also has a lease: a second lock, on a second connection that a thread
// keeps busy and that the server ends if it falls silent. Whoever gets the lease may end the session of an
// owner that has lost it. That session's open transaction is rolled back, and it can commit no other.
class LeasedLock {
 public:
  // Takes the lock on `target`, which was opened by `login`. Null if a live process has it.
  static std::unique_ptr<LeasedLock> take(Target& target, const Login& login, const LockSql& sql,
                                          std::string_view name);
  ~LeasedLock();

 private:
  LeasedLock() = default;

  std::stop_source stop_;
  std::future<void> released_;
};

}  // namespace trailkeep::target
