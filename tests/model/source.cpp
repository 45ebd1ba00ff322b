#include "model/source.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

constexpr size_t kMostLiveRows = 12;

const trail::TableDef& item_table(bool has_added_column) {
  static const std::array tables = {keyed_table("S.ITEM", {"N", "A", "B"}),
                                    keyed_table("S.ITEM", {"N", "A", "B", "C"})};
  return tables.at(has_added_column ? 1 : 0);
}

// An image's cells, and the values that view them.
struct ImageValues {
  ImageValues(const std::optional<ItemImage>& image, const trail::TableDef& table) {
    if (!image) return;
    cells = {std::to_string(image->id), std::to_string(image->n), image->a, image->b, "NULL"};
    cells.resize(table.columns.size());
    for (const std::string& cell : cells)
      values.push_back(cell.empty() ? Value() : cell == "NULL" ? Value::null() : Value::text(cell));
  }

  std::vector<std::string> cells;
  std::vector<Value> values;
};

}  // namespace

SourceTransaction Source::next() {
  if (!dice_.one_in(3)) csn_ += dice_.from(1, 3);
  const size_t changes = dice_.from(1, dice_.one_in(10) ? 12 : 3);
  while (changes_.size() < changes) add_change();
  ++transactions_;
  // Ids do not rise with the transactions.
  return {csn_, fmt::format("{}.{}", dice_.below(100), transactions_),
          habits_.adds_column_after && transactions_ > *habits_.adds_column_after,
          std::exchange(changes_, {})};
}

void Source::add_change() {
  const size_t choice = dice_.below(100);
  if (live_ids_.size() < 2 || (choice < 30 && live_ids_.size() < kMostLiveRows)) {
    live_ids_.push_back(freed_id_ ? *std::exchange(freed_id_, {}) : ++highest_id_);
    return add_insert(live_ids_.back(), word());
  }
  if (habits_.odds_of_bad_change > 0 && dice_.one_in(habits_.odds_of_bad_change)) return add_bad_change();

  std::swap(live_ids_[dice_.below(live_ids_.size())], live_ids_.back());
  int& id = live_ids_.back();
  if (choice < 55) {
    add_update(id, word(), "");
  } else if (choice < 75) {
    add_update(id, "", word());
  } else if (choice < 93) {
    add_delete(id);
    freed_id_ = id;
    live_ids_.pop_back();
  } else if (choice < 96) {
    add_move(id, ++highest_id_);
    id = highest_id_;
  } else if (choice < 99) {
    // As `SET id = id + 1` does: onto a key that is still taken.
    add_move(id, live_ids_.front());
    add_move(live_ids_.front(), ++highest_id_);
    id = highest_id_;
  } else {
    changes_.push_back({Layout::Truncate});
    live_ids_.clear();
  }
}

void Source::add_bad_change() {
  const int live_id = dice_.one_of(live_ids_);
  switch (dice_.below(4)) {
    case 0: return add_insert(live_id, word());
    case 1: return add_update(++highest_id_, word(), "");
    case 2: return add_delete(++highest_id_);
    default: return add_update(live_id, std::string(kLongestWord + 1, 'x'), "");
  }
}

void Source::add_insert(int id, std::string a) {
  changes_.push_back({Layout::Insert, {}, ItemImage{id, ++changes_made_, std::move(a), word()}});
}

void Source::add_update(int id, std::string a, std::string b) {
  const ItemImage before{id, ++changes_made_, a.empty() ? "" : "was", b.empty() ? "" : "was"};
  const size_t form = dice_.below(3);
  changes_.push_back({form == 0 ? Layout::UnifiedUpdate : Layout::Update,
                      form == 1 ? std::nullopt : std::optional(before),
                      ItemImage{id, before.n, std::move(a), std::move(b)}});
}

void Source::add_delete(int id) { changes_.push_back({Layout::Delete, ItemImage{id, ++changes_made_}}); }

void Source::add_move(int from, int to) {
  ++changes_made_;
  changes_.push_back({Layout::UnifiedUpdate, ItemImage{from, changes_made_}, ItemImage{to, changes_made_}});
}

std::string Source::word() { return dice_.one_in(8) ? "NULL" : fmt::format("w{}", dice_.below(100'000)); }

void begin_in(trail::Writer& writer, const SourceTransaction& transaction) {
  static const Instant first = at("2026-01-01");
  writer.begin(std::to_string(transaction.csn), transaction.id,
               first + std::chrono::seconds(transaction.csn));
}

void add_to(trail::Writer& writer, const SourceTransaction& transaction, const ItemChange& change) {
  const trail::TableDef& table = item_table(transaction.has_added_column);
  writer.add({change.layout, &table, ImageValues(change.before, table).values,
              ImageValues(change.after, table).values});
}

void write_whole(trail::Writer& writer, const SourceTransaction& transaction) {
  begin_in(writer, transaction);
  for (const ItemChange& change : transaction.changes) add_to(writer, transaction, change);
  writer.commit();
}

}  // namespace trailkeep::test
