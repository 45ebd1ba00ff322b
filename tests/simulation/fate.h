#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/dice.h"

namespace trailkeep::test {

enum class Fault {
  // Of a daemon, at any call through a seam.
  Kill,
  KillAfterCommit,
  StopSignal,
  // Of the target.
  ConnectionRefused,
  ConnectionLost,
  CommitLost,
  CommitReplyLost,
  Deadlock,
  TargetFull,
  CommitsDropped,
  // Of files and the clock.
  ShortRead,
  ReadError,
  StateFolderFull,
  StateFolderLost,
  ClockJump,
  // Of the trail's writer.
  WriterRestart,
  WriterCrash,
  UnsyncedTrailDropped,
  FileReplaced,
  FileOverwritten,
  // These follow from others.
  LockRefused,
  SecondWriterOvertook,
  StoppedAtBadRow,
  StoppedAtLostTail,
  // Of an extract, a pump or a collector, and its host.
  KillAtDisk,
  PowerCut,
  WriteFails,
  SyncFails,
  FolderSyncFails,
  CacheDropped,
  PeerLost,
};

// The faults of one simulation.
struct FaultRange {
  size_t begin;
  size_t end;
};
inline constexpr FaultRange kApplierFaults{0, static_cast<size_t>(Fault::KillAtDisk)};
inline constexpr FaultRange kDiskFaults{kApplierFaults.end, static_cast<size_t>(Fault::PeerLost) + 1};

struct FaultKind {
  const char* name;
  size_t odds;  // one chance in so many is taken; 0 if it is not left to chance
};

inline constexpr std::array<FaultKind, kDiskFaults.end> kFaultKinds = {{
    {"kill", 150},
    {"kill just after a commit", 12},
    {"stop signal", 400},
    {"connection refused", 6},
    {"connection lost", 250},
    {"commit lost", 12},
    {"commit's reply lost", 10},
    {"deadlock", 60},
    {"target full", 90},
    {"target drops its last commits", 8},
    {"short read", 4},
    {"read error", 120},
    {"state folder full", 4},
    {"state folder lost", 40},
    {"clock jump", 10},
    {"writer restarts and repeats itself", 25},
    {"writer crashes", 18},
    {"unsynced end of the trail dropped", 25},
    {"file replaced by another", 30},
    {"file overwritten in place", 30},
    {"second daemon refused the lock", 0},
    {"daemon overtaken by a second that got past the lock", 0},
    {"stop at a bad row", 0},
    {"stop at a trail that lost applied work", 0},
    {"kill", 50},
    {"power cut", 50},
    {"write fails part of the way", 25},
    {"sync fails", 10},
    {"sync of a folder fails", 10},
    {"cache dropped", 15},
    {"connection lost", 25},
}};

// How often each fault has happened.
using FaultCounts = std::array<uint64_t, kFaultKinds.size()>;

// Thrown through the product, which cannot name it, to end a daemon.
struct Killed {};

// All the chance of one run. Each seed has its own choice of faults, so that none always hides another.
class Fate {
 public:
  Fate(uint64_t seed, FaultRange faults);

  // Whether the fault happens at this chance. If so it is counted.
  bool strikes(Fault fault);
  // For a fault that another has caused.
  void count(Fault fault);
  bool is_possible(Fault fault) const { return is_possible_[static_cast<size_t>(fault)]; }
  // From now on, nothing is left to chance.
  void calm_down() { is_possible_ = {}; }
  // In place of all chance: one kill, at this step.
  void kill_only_at(size_t step);

  void note(std::string event) { events_.push_back(std::move(event)); }
  const std::vector<std::string>& events() const { return events_; }
  const FaultCounts& counts() const { return counts_; }

  Dice dice;

 private:
  std::array<bool, kFaultKinds.size()> is_possible_{};
  FaultCounts counts_{};
  std::optional<size_t> steps_to_kill_;
  std::vector<std::string> events_;
};

}  // namespace trailkeep::test
