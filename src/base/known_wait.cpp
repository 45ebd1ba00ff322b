#include "trailkeep/base/known_wait.h"

#include <atomic>

namespace trailkeep {
namespace {

std::atomic<int> known_waits = 0;
thread_local bool thread_counts = true;

}  // namespace

KnownWait::KnownWait() {
  if (thread_counts) ++known_waits;
}

KnownWait::~KnownWait() {
  if (thread_counts) --known_waits;
}

bool KnownWait::is_under_way() { return known_waits > 0; }

void KnownWait::ignore_this_thread() { thread_counts = false; }

}  // namespace trailkeep
