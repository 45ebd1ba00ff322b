#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "row_sql.h"

namespace trailkeep::target {

// The statements that a writer has used most lately, one for each shape of row. `Handle` is what the writer
// has prepared of a statement; it starts empty.
template <typename Handle>
class StatementCache {
 public:
  struct Entry {
    RowSql row;
    Handle handle{};
    uint64_t last_use = 0;
  };

  // Null if there is none for this shape. An entry lasts until the next get() or make_room().
  Entry* find(const Table& table, const RowWrite& row) {
    shape_of(table, row, shape_);
    const auto found = entries_.find(shape_);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++uses_;
    return &found->second;
  }

  Entry& get(const Table& table, const RowWrite& row) {
    if (Entry* known = find(table, row)) return *known;
    Entry entry{.row = row_sql(table, row), .last_use = ++uses_};
    make_room();
    return entries_.emplace(shape_, std::move(entry)).first->second;
  }

  // If the cache is full, drops the entry that was used longest ago, and gives its handle.
  std::optional<Handle> make_room() {
    if (entries_.size() < kMostEntries) return std::nullopt;
    return std::move(entries_.extract(oldest()).mapped().handle);
  }

  // False if a new shape would push out a statement that is still in use.
  bool has_room() {
    if (entries_.size() < kMostEntries) return true;
    if (++uses_ < full_until_use_) return false;
    full_until_use_ = oldest()->second.last_use + kUsesUntilStale;
    return uses_ >= full_until_use_;
  }

  void clear() { entries_.clear(); }

 private:
  // Each costs the server a plan. Three shapes for each of 300 tables fit.
  static constexpr size_t kMostEntries = 1024;
  // A statement is stale once so many rows have been written without it.
  static constexpr uint64_t kUsesUntilStale = 100'000;

  auto oldest() {
    return std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; });
  }

  std::unordered_map<std::string, Entry> entries_;  // by shape
  std::string shape_;
  uint64_t uses_ = 0;
  uint64_t full_until_use_ = 0;
};

}  // namespace trailkeep::target
