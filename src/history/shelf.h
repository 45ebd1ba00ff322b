#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>

#include "trailkeep/value/value.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trailkeep::history {

// Rows in order of their keys, in bounded memory. What does not fit goes to a temporary file with no name.
class Shelf {
 public:
  // Key and row are valid during the call, which must not use this shelf. Return false to see no more.
  using Visitor = std::function<bool(std::string_view key, std::span<const Value> row)>;

  explicit Shelf(int megabytes) : megabytes_(megabytes) {}
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf();

  void put(std::string_view key, std::span<const Value> row);
  void erase(std::string_view key);
  void clear();
  // Those whose key starts with `prefix`.
  void visit(std::string_view prefix, const Visitor& visit);

 private:
  enum Statement { kPut, kErase, kClear, kVisit, kStatements };

  sqlite3_stmt* bound(Statement which, std::string_view key);
  void check(int status) const;

  int megabytes_;
  sqlite3* database_ = nullptr;
  std::array<sqlite3_stmt*, kStatements> statements_{};
  bool is_clear_ = true;
  std::string packed_;
  std::vector<Value> unpacked_;
};

// So that keys sort as the numbers do.
void append_sortable(std::string& key, uint64_t number);

}  // namespace trailkeep::history
