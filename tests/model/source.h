#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/dice.h"
#include "trailkeep/trail/writer.h"

// A made-up source database with one table, S.ITEM (ID, N, A, B). N numbers the changes, so no two are alike.
namespace trailkeep::test {

// The length of the replica's text columns.
inline constexpr size_t kLongestWord = 8;

struct ItemImage {
  int id = 0;
  int n = 0;
  // Empty is absent, and "NULL" is NULL.
  std::string a;
  std::string b;
};

struct ItemChange {
  trail::NewChange::Layout layout;
  std::optional<ItemImage> before;
  std::optional<ItemImage> after;
};

struct SourceTransaction {
  uint64_t csn = 0;
  std::string id;
  bool has_added_column = false;  // the table has gained a column, C, which stays NULL
  std::vector<ItemChange> changes;
};

class Source {
 public:
  struct Habits {
    // One change in so many is one that a replica refuses; 0 for none.
    size_t odds_of_bad_change = 0;
    std::optional<size_t> adds_column_after;  // transactions
  };

  Source(uint64_t seed, Habits habits) : dice_(seed), habits_(habits) {}

  // Now and then several share a CSN.
  SourceTransaction next();

 private:
  void add_change();
  void add_bad_change();
  void add_insert(int id, std::string a);
  void add_update(int id, std::string a, std::string b);
  void add_delete(int id);
  void add_move(int from, int to);
  std::string word();

  Dice dice_;
  Habits habits_;
  uint64_t csn_ = 990;
  size_t transactions_ = 0;
  int changes_made_ = 0;
  int highest_id_ = 0;
  std::vector<int> live_ids_;
  std::optional<int> freed_id_;
  std::vector<ItemChange> changes_;
};

void begin_in(trail::Writer& writer, const SourceTransaction& transaction);
void add_to(trail::Writer& writer, const SourceTransaction& transaction, const ItemChange& change);
void write_whole(trail::Writer& writer, const SourceTransaction& transaction);

}  // namespace trailkeep::test
