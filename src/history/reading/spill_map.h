#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>

#include "external_sort.h"
#include "trailkeep/value/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trailkeep::history {

// Rows in order of their keys, in bounded memory. What does not fit goes to a temporary file with no name.
// Writes wait in a backlog until a row is looked up, and only then go into a tree. One who writes and then
// visits all rows never pays for the tree.
class SpillMap {
 public:
  // Key and row are valid during the call, which must not use this shelf. Return false to see no more.
  using Visitor = std::function<bool(std::string_view key, std::span<const Value> row)>;

  // `lasting_place` is that of a value which amend() leaves alone.
  explicit SpillMap(int megabytes, size_t lasting_place = SIZE_MAX)
      : megabytes_(megabytes), sort_(lasting_place) {}
  SpillMap(const SpillMap&) = delete;
  SpillMap& operator=(const SpillMap&) = delete;
  ~SpillMap();

  void put(std::string_view key, std::span<const Value> row) { note(ExternalSort::Action::Put, key, row); }
  // The same, but where `row` has an absent value, any earlier row keeps its own.
  void amend(std::string_view key, std::span<const Value> row) {
    note(ExternalSort::Action::Amend, key, row);
  }
  void erase(std::string_view key);
  void clear();
  // Those whose key starts with `prefix`.
  void visit(std::string_view prefix, const Visitor& visit);

 private:
  enum Statement { kPut, kErase, kClear, kVisit, kStatements };

  void note(ExternalSort::Action action, std::string_view key, std::span<const Value> row);
  void settle();
  template <typename Visit>
  void visit_settled(std::string_view prefix, Visit visit);
  sqlite3_stmt* bound(Statement which, std::string_view key);
  void check(int status) const;

  int megabytes_;
  ExternalSort sort_;
  sqlite3* database_ = nullptr;
  std::array<sqlite3_stmt*, kStatements> statements_{};
  bool is_clear_ = true;  // of the tree
  std::string packed_;
  std::vector<Value> unpacked_;
};

// So that keys sort as the numbers do.
void append_sortable(std::string& key, uint64_t number);

}  // namespace trailkeep::history
