#pragma once

#include "trailkeep/history/catalog.h"
#include "trailkeep/history/head_file.h"

namespace trailkeep::history {

// What is wrong. All are counted, and the first are kept.
struct Faults {
  static constexpr size_t kMostKept = 100;

  void add(std::string fault) {
    if (count++ < kMostKept) first.push_back(std::move(fault));
  }

  uint64_t count = 0;
  std::vector<std::string> first;
};

struct Verification {
  Head head;
  uint64_t sealed_rows = 0;
  uint64_t counted_rows = 0;  // written with seal_rows off
  uint64_t first_keyed = 0;   // the number of the first keyed entry; 0 if there is none
  uint64_t last_seq = 0;      // the highest that the chain accounts for
  std::vector<Entry> events;  // and prunings
  Faults faults;
};

// Recomputes every link and digest. Throws Error(Config) if the chain is keyed and `key` is empty.
Verification verify(Snapshot& snapshot, const std::string& key, const std::vector<Witness>& witnesses);

}  // namespace trailkeep::history
