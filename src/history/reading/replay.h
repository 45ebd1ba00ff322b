#pragma once

#include <memory>

#include "spill_map.h"
#include "trailkeep/history/query.h"

namespace trailkeep::history {

// Plays a table's history, in order of _seq, onto the rows that it describes. The views follow the same rules
// (target/history/versions_sql.cpp), which docs/history.md states.
class RowReplay {
 public:
  // What a row has behind the table's slots. All but the first are of its last change, and need
  // `keeps_stamps`.
  enum Extra : size_t { kRowId, kLastSeq, kCsn, kTransactionId, kCommitTime, kExtras };

  struct Options {
    std::function<void(const Step&)> observer;
    bool keeps_stamps = false;
  };

  RowReplay(const HistoryTable& table, Options options);

  void feed(const Record& record, const Definition& definition);
  // After the last record, with the definition in force by then.
  void finish(const Definition& definition);
  void visit(const std::function<void(std::span<const Value> row)>& visit);

 private:
  using Row = std::vector<Value>;
  using Image = std::span<const Value>;

  void adopt(const Definition& definition);
  void refile(const std::vector<size_t>& forgotten_slots);
  void spread(const Record& record, Row& image) const;
  void flush_before();
  void end_transaction();

  void insert(const Record& record);
  void update(const Record& record, Image before, Image after);
  void erase(const Record& record);
  void truncate(const Record& record);

  bool is_keyed() const { return is_keyed_; }
  // Whether a change that keeps its key can be filed without a look at the row, which is far quicker.
  bool writes_unseen() const {
    return is_keyed_ && !has_moves_ && filings_.size() == 1 && !options_.observer;
  }
  std::unique_ptr<SpillMap> new_spill_map() const;
  bool key_of(Image image, size_t filing, std::string& key) const;
  bool agree(Image image, Image row) const;
  bool load(SpillMap& map, std::string_view prefix, Image likeness = {});
  bool find(Image before);
  bool find_among_equals(Image before);
  bool meets_unknown_row(Image before);
  void start_row(uint64_t seq);
  void lay_over(Image image);
  void stamp(const Record& record);
  void meet_unseen_row(uint64_t seq);
  void vacate();
  void tell(const Record& record, Image before, Image after) const;

  const HistoryTable& table_;
  Options options_;
  const Definition* definition_;
  bool is_keyed_;
  bool goes_by_spelling_;
  // The slots by which rows are filed. A row that lacks part of the latest key stays under an earlier one.
  std::vector<std::vector<size_t>> filings_;

  std::unique_ptr<SpillMap> rows_;  // by filing and key; where keys may repeat, then by _seq
  SpillMap deferred_;               // rows whose new key is taken: by that key and _seq
  SpillMap arrivals_;              // images of the rows that this transaction moved to a key that looked free
  bool has_moves_ = false;         // in this transaction
  bool has_partial_keys_ = false;  // among rows whose keys may repeat
  bool has_told_of_absent_key_ = false;
  std::string transaction_;
  std::string scratch_;

  std::optional<Record> held_;  // an update's before row, whose values are in before_
  Arena held_arena_;
  Row before_, after_;

  // The row in hand, where it was found, and the key that the change names.
  Row row_, old_row_;
  Arena row_arena_;
  std::string place_, key_, new_key_;
};

}  // namespace trailkeep::history
