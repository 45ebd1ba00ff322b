#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/value/value.h"

namespace trailkeep::history {

// Writes to packed rows, which are given back as their net effect on each key. It is a merge sort that folds
// the writes to one key as they meet, so its temporary file is only ever read and written in order.
class ExternalSort {
 public:
  enum class Action : uint8_t { Put, Amend, Erase };
  struct Note {
    Action action = Action::Put;
    std::string_view key;
    std::string_view row;
  };
  using Visitor = std::function<void(const Note&)>;

  explicit ExternalSort(size_t lasting_place) : lasting_place_(lasting_place) {}

  bool empty() const { return places_.empty() && run_ends_.empty(); }
  // False if it has taken the note, but must be cleared before the next to stay within its memory.
  bool add(const Note& note);
  // In order of key.
  void visit(const Visitor& visit);
  void clear();
  // The row that an Amend makes of an earlier one. Valid until the next call.
  const std::string& amended(std::string_view earlier, std::string_view later);

 private:
  class Fold;
  // Of a note in memory. The start of its key decides most comparisons.
  struct Place {
    uint64_t high = 0;
    uint64_t low = 0;
    size_t offset = 0;
  };

  void visit_memory(const Visitor& visit);
  void spill();
  void merge_runs(const Visitor& visit);

  size_t lasting_place_;
  std::string notes_;
  std::vector<Place> places_;
  Descriptor file_;
  std::vector<uint64_t> run_ends_;  // in the file
  std::vector<Value> earlier_, later_;
  std::string amended_;
};

}  // namespace trailkeep::history
