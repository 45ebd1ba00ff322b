#include "trailkeep/history/query.h"

#include <algorithm>
#include <map>
#include <set>

#include "gaps.h"
#include "replay.h"
#include "trailkeep/base/error.h"
#include "value_condition.h"

namespace trailkeep::history {
namespace {

// Past this, one pass over the table is quicker than a look-up for each new key.
constexpr size_t kMostKeysToLookUp = 64;

// Replays as little of a table as the filtered rows need: the changes at their keys, at the keys that they
// had before and after, and the truncates.
class Search {
 public:
  Search(target::Target& target, const HistoryTable& table, uint64_t last_seq, const RowFilter& filter)
      : target_(target),
        table_(table),
        last_seq_(last_seq),
        filter_(filter),
        key_(table.definitions.front().key) {
    std::vector<Value> row(table.slots.size());
    for (const RowFilter::Term& term : filter.terms) row[term.column.slot] = term.value[0];
    scans_ = key_.empty() || std::ranges::any_of(key_, [&](size_t slot) { return row[slot].is_absent(); }) ||
             std::ranges::any_of(table.definitions, [&](const Definition& each) { return each.key != key_; });
    if (!scans_) add_key(keys_, row);
  }

  bool scans() const { return scans_; }

  // Widens the search until it covers the lives of the rows that ever pass the filter, and returns those.
  std::set<uint64_t> find_rows() {
    for (;;) {
      std::set<uint64_t> rows;
      std::map<uint64_t, Keys> keys_of_row;
      RowReplay replay(table_, {[&](const Step& step) {
                         if (filter_.passes(step.before) || filter_.passes(step.after)) rows.insert(step.row);
                         if (scans_ || step.before.empty() || step.after.empty() ||
                             identity_of(step.before) == identity_of(step.after))
                           return;
                         add_key(keys_of_row[step.row], step.before);
                         add_key(keys_of_row[step.row], step.after);
                       }});
      play(replay);
      const size_t known = keys_.size();
      for (const uint64_t row : rows) keys_.merge(keys_of_row[row]);
      if (keys_.size() == known) return rows;
      scans_ = keys_.size() > kMostKeysToLookUp;
    }
  }

  void play(RowReplay& replay) {
    RecordReader reader(target_, table_);
    const auto feed = [&](const Record& record, const Definition& definition) {
      replay.feed(record, definition);
    };
    if (scans_) {
      reader.visit(0, last_seq_, feed);
    } else {
      ValueConditions conditions(target_, table_);
      reader.visit(target::HistoryDialect::KeySearch{has_any_key(conditions), is_mark(table_), last_seq_},
                   feed);
    }
    replay.finish(table_.definition_at(last_seq_));
  }

 private:
  using Keys = std::map<std::string, OwnedRow>;

  std::string identity_of(std::span<const Value> row) const {
    std::string identity;
    for (const size_t slot : key_) append_identity(identity, row[slot]);
    return identity;
  }

  void add_key(Keys& keys, std::span<const Value> row) const { keys.try_emplace(identity_of(row), row); }

  target::Condition has_any_key(ValueConditions& conditions) const {
    target::Condition any = target::Condition::never();
    for (const auto& [identity, row] : keys_) {
      target::Condition has_key;
      for (const size_t slot : key_) has_key = std::move(has_key) && conditions.may_have(slot, row[slot]);
      any = std::move(any) || std::move(has_key);
    }
    return any;
  }

  target::Target& target_;
  const HistoryTable& table_;
  uint64_t last_seq_;
  const RowFilter& filter_;
  std::vector<size_t> key_;
  Keys keys_;
  bool scans_ = true;
};

}  // namespace

void visit_rows(target::Target& target, const HistoryTable& table, uint64_t last_seq, const RowFilter& filter,
                const std::function<void(std::span<const Value>)>& visit) {
  Search search(target, table, last_seq, filter);
  if (!search.scans()) search.find_rows();
  RowReplay replay(table, {});
  search.play(replay);
  replay.visit([&](std::span<const Value> row) {
    if (filter.passes(row)) visit(row);
  });
}

void visit_lives(target::Target& target, const HistoryTable& table, const RowFilter& filter,
                 const std::function<void(const Step&)>& visit) {
  Search search(target, table, kEndOfHistory, filter);
  const std::set<uint64_t> rows = search.find_rows();
  RowReplay replay(table, {[&](const Step& step) {
                     if (rows.contains(step.row)) visit(step);
                   }});
  if (!rows.empty()) search.play(replay);
}

}  // namespace trailkeep::history
