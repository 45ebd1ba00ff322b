#include "lease.h"

#include <thread>

#include "sql_target.h"
#include "trailkeep/base/clock.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/log.h"

namespace trailkeep::target {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kLeaseTerm = 6s;
constexpr auto kRenewalInterval = 2s;
constexpr int kEvictionPolls = 20;
constexpr auto kEvictionPollInterval = 50ms;

// Empty if there is no row, or NULL in it.
std::string ask_about_lock(Target& target, const char* sql, std::string_view key) {
  std::string answer;
  target.run(sql, std::array{Value::text(key)}, [&](auto /*names*/, std::span<const Value> row) {
    answer = to_text(row[0]);
    return true;
  });
  return answer;
}

class Lease {
 public:
  Lease(Login login, const LockSql& sql, std::string_view name)
      : login_(std::move(login)), sql_(sql), key_(sql.key_of(fmt::format("{}/lease", name))) {}

  bool is_taken(Target& witness) const { return !ask_about_lock(witness, sql_.owner, key_).empty(); }

  bool take() {
    connection_ = SqlTarget::connect_helper(login_, "lease");
    connection_->run(fmt::format(fmt::runtime(sql_.expire), kLeaseTerm.count()));
    if (ask_about_lock(*connection_, sql_.try_lock, key_).empty()) connection_.reset();
    return connection_ != nullptr;
  }

  void keep_until(const std::stop_token& stop) {
    KnownWait::ignore_this_thread();
    while (sleep_unless_stopped(kRenewalInterval, stop)) {
      try {
        if (connection_ || take()) connection_->ping();
      } catch (const std::exception&) {
        connection_.reset();  // the writer's own connection reports an outage
      }
    }
    connection_.reset();
  }

 private:
  Login login_;
  LockSql sql_;
  std::string key_;
  std::unique_ptr<Target> connection_;
};

bool evict_and_lock(Target& target, const LockSql& sql, std::string_view name) {
  const std::string key = sql.key_of(name);
  const std::string owner = ask_about_lock(target, sql.owner, key);
  for (int poll = 0; poll < kEvictionPolls; ++poll) {
    if (!ask_about_lock(target, sql.try_lock, key).empty()) return true;
    // An owner that has just ended needs no help.
    if (poll == 1 && !owner.empty()) {
      log::warn("ending session {} of the target, which has the lock of {} but has lost its lease", owner,
                name);
      try {
        target.run(fmt::format(fmt::runtime(sql.evict), owner));
      } catch (const Error& error) {
        fail(errors::kTargetUnavailable, "cannot end the session of a silent writer: {}", error.what());
      }
    }
    std::this_thread::sleep_for(kEvictionPollInterval);
  }
  return false;
}

}  // namespace

std::unique_ptr<LeasedLock> LeasedLock::take(Target& target, const Login& login, const LockSql& sql,
                                             std::string_view name) {
  Lease lease(login, sql, name);
  if (lease.is_taken(target) || !lease.take()) return nullptr;

  std::unique_ptr<LeasedLock> lock(new LeasedLock());
  std::packaged_task<void()> keep(
      [lease = std::move(lease), stop = lock->stop_.get_token()]() mutable { lease.keep_until(stop); });
  lock->released_ = keep.get_future();
  std::thread(std::move(keep)).detach();
  const bool taken =
      !ask_about_lock(target, sql.try_lock, sql.key_of(name)).empty() || evict_and_lock(target, sql, name);
  return taken ? std::move(lock) : nullptr;
}

// A renewal that hangs on a dead network must not hold up the caller.
LeasedLock::~LeasedLock() {
  stop_.request_stop();
  if (released_.valid()) released_.wait_for(1s);
}

}  // namespace trailkeep::target
