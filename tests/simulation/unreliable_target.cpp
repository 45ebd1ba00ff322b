#include "simulation/unreliable_target.h"

#include "trailkeep/base/error.h"

namespace trailkeep::test {

void TargetHost::crash() {
  if (in_transaction != nullptr) in_transaction->end_session();
  lock_holder = nullptr;
  ++crashes;
}

target::Target& UnreliableTarget::reach() {
  life_.step();
  if (is_broken_ || host_.crashes != crashes_at_start_ || life_.fate.strikes(Fault::ConnectionLost))
    break_off("the connection was lost");
  return real();
}

target::Target& UnreliableTarget::reach_to_write() {
  reach();
  // All runs on one thread, so a wait for the other daemon would never end.
  if (host_.in_transaction != nullptr && host_.in_transaction != this) break_off("a lock was not to be had");
  if (life_.fate.strikes(Fault::Deadlock)) break_off("deadlock detected");
  if (life_.fate.strikes(Fault::TargetFull)) break_off("the disk is full");
  return real();
}

void UnreliableTarget::break_off(const char* why) {
  end_session();
  is_broken_ = true;
  throw Error(errors::kTargetUnavailable, why);
}

void UnreliableTarget::end_session() {
  if (host_.in_transaction == this) real().rollback();
  leave_transaction();
  if (host_.lock_holder == this) host_.lock_holder = nullptr;
}

void UnreliableTarget::leave_transaction() {
  if (host_.in_transaction == this) host_.in_transaction = nullptr;
}

bool UnreliableTarget::try_lock(std::string_view /*name*/) {
  reach();
  if (host_.lock_holder == nullptr) host_.lock_holder = this;
  if (host_.lock_holder == this || !host_.honours_locks) return true;
  life_.fate.count(Fault::LockRefused);
  return false;
}

void UnreliableTarget::begin() {
  reach_to_write().begin();
  host_.in_transaction = this;
}

void UnreliableTarget::commit() {
  reach_to_write();
  if (life_.fate.strikes(Fault::CommitLost)) break_off("the connection was lost");
  real().commit();
  leave_transaction();
  host_.after_commit();
  life_.step(Fault::KillAfterCommit);
  if (life_.fate.strikes(Fault::CommitReplyLost)) break_off("the connection was lost");
}

void UnreliableTarget::rollback() {
  reach().rollback();
  leave_transaction();
}

// An idle applier's probe is no step, since the host's speed decides when it comes.
uint64_t UnreliableTarget::run(std::string_view sql, std::span<const Value> parameters,
                               const target::RowVisitor& visit) {
  return (sql == "SELECT 1" ? real() : reach()).run(sql, parameters, visit);
}

}  // namespace trailkeep::test
