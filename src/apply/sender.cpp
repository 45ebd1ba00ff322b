#include "sender.h"

#include <utility>

#include "regroup.h"

namespace trailkeep::apply {

void Sender::commit_and_wait(Commit commit) {
  hand_over(std::move(commit), std::launch::deferred);
  wait();
}

void Sender::wait() {
  if (in_flight_.valid()) in_flight_.get();
  if (failure_) std::rethrow_exception(failure_);
}

target::Target& Sender::drained() {
  wait();
  write(*filling_, extent_, {});
  wait();
  filling_->rows.clear();
  extent_.first_change = extent_.last_change;
  return target_;
}

void Sender::rollback() {
  // Whatever it comes to, the caller reads the checkpoint to learn what was committed.
  in_flight_ = {};
  failure_ = nullptr;
  if (std::exchange(in_transaction_, false)) target_.rollback();
  filling_->rows.clear();
  filling_->arena.clear();
  extent_ = {};
}

void Sender::hand_over(Commit commit, std::launch how) {
  wait();
  const Batch* full = filling_;
  const Extent extent = commit.before ? std::exchange(extent_, {}) : extent_;
  filling_ = &batches_[full == batches_.data() ? 1 : 0];
  filling_->rows.clear();
  filling_->arena.clear();
  auto task = [this, full, extent, commit = std::move(commit)] { write(*full, extent, commit); };
  in_flight_ = how == std::launch::async ? start_task_(std::move(task)) : std::async(how, std::move(task));
}

void Sender::write(const Batch& batch, const Extent& extent, const Commit& commit) noexcept {
  bool at_commit = false;
  try {
    if (!in_transaction_) target_.begin();
    in_transaction_ = true;
    write_regrouped(target_, batch.rows);
    if (!commit.before) return;
    commit.before();
    at_commit = true;
    target_.commit();
    in_transaction_ = false;
    commit.after();
  } catch (const RowError& error) {
    failure_ = std::make_exception_ptr(BatchFailure(error, extent, at_commit));
  } catch (...) {
    failure_ = std::current_exception();
  }
}

}  // namespace trailkeep::apply
