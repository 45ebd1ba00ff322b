#pragma once

#include <functional>
#include <string>
#include <utility>

#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"

namespace trailkeep::daemon {

// Side work whose failure must not stop the group. The same failure is logged once.
class BestEffort {
 public:
  void attempt(const std::function<void()>& work) {
    try {
      work();
      problem_.clear();
    } catch (const Error& error) {
      if (std::exchange(problem_, error.what()) != error.what())
        log::warn("{}; the group continues, and this is tried again", error.what());
    }
  }

 private:
  std::string problem_;
};

}  // namespace trailkeep::daemon
