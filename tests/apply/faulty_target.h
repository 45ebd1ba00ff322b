#pragma once

#include <functional>

#include "apply/forwarding_target.h"
#include "trailkeep/base/error.h"

namespace trailkeep::test {

// A real target whose connection can be lost around a commit.
class FaultyTarget final : public ForwardingTarget {
 public:
  enum class Fault { None, LostBeforeCommit, ReplyLost };

  FaultyTarget(std::unique_ptr<Target> wrapped, std::function<Fault()> next_fault)
      : ForwardingTarget(std::move(wrapped)), next_fault_(std::move(next_fault)) {}

  void commit() override {
    const Fault fault = next_fault_();
    if (fault != Fault::LostBeforeCommit) real().commit();
    if (fault != Fault::None) fail(errors::kTargetUnavailable, "the connection was lost");
  }

  // As after a lost session, two writers can be at work.
  bool try_lock(std::string_view /*name*/) override { return true; }

 private:
  std::function<Fault()> next_fault_;
};

}  // namespace trailkeep::test
