#include "purger.h"

#include "trailkeep/base/known_wait.h"
#include "trailkeep/operations/purge.h"

namespace trailkeep::daemon {

void Purger::tick(const operations::Status& status) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  if (status.state != operations::State::Running || !status.seqno || (status.seqno == seqno_ && now < due_))
    return;
  if (work_.valid() && work_.wait_for(0s) != std::future_status::ready) return;
  seqno_ = status.seqno;
  due_ = now + 5min;
  work_ = std::async(std::launch::async, [this, seqno = *seqno_] {
    KnownWait::ignore_this_thread();
    best_effort_.attempt([&] { purge_before(seqno); });
  });
}

void Purger::purge_before(uint64_t seqno) {
  const std::vector<trail::ListedFile> files = trail::list_trail(real_files(), group_.trail);
  if (!files.empty() && files.front().seqno < seqno)
    operations::purge(operations::plan_purge(group_, operations::IfTargetIsDown::Fail));
}

}  // namespace trailkeep::daemon
