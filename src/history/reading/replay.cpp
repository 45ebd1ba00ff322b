#include "replay.h"

#include <algorithm>
#include <charconv>

#include "tables/table_traits.h"
#include "tables/whole_values.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"
#include "trailkeep/value/number.h"

namespace trailkeep::history {
namespace {

constexpr int kRowsMegabytes = 40;
constexpr int kMovesMegabytes = 4;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// Equal where same_value holds, and never the start of another. Integers, text and times sort in their order.
void append_key_part(std::string& key, const Value& value) {
  if (value.kind() == Value::Kind::Decimal || value.kind() == Value::Kind::BigDecimal) {
    std::string digits;
    append_shortest_number(digits, value);
    int64_t whole = 0;
    const char* rest = std::from_chars(digits.data(), digits.data() + digits.size(), whole).ptr;
    append_sortable(key += 'D', static_cast<uint64_t>(whole) ^ kSignBit);
    key.append(whole == 0 ? digits.c_str() : rest) += '\0';
  } else if (value.kind() == Value::Kind::Text) {
    key += 'T';
    for (const char byte : value.view()) key.append(1, byte).append(byte == '\0' ? "\1" : "");
    key.append(2, '\0');
  } else if (value.kind() == Value::Kind::DateTime) {
    append_sortable(key += 'M', static_cast<uint64_t>(value.as_date_time().utc_seconds()) ^ kSignBit);
    append_sortable(key, value.as_date_time().nanos);
  } else {
    append_identity(key, value);
  }
}

bool has_slot(const Definition& definition, size_t slot) {
  return std::ranges::count(definition.columns, slot, &Definition::Column::slot) > 0;
}

}  // namespace

RowReplay::RowReplay(const HistoryTable& table, Options options)
    : table_(table),
      options_(std::move(options)),
      definition_(&table.definitions.front()),
      is_keyed_(!keys_may_repeat(table, *definition_)),
      goes_by_spelling_(goes_by_spelling(table, *definition_)),
      filings_{table.matched_by(*definition_)},
      rows_(new_spill_map()),
      deferred_(kMovesMegabytes),
      arrivals_(kMovesMegabytes) {}

std::unique_ptr<SpillMap> RowReplay::new_spill_map() const {
  return std::make_unique<SpillMap>(kRowsMegabytes, table_.slots.size() + kRowId);
}

void RowReplay::feed(const Record& record, const Definition& definition) {
  if (!record.is_intact) {
    fail(errors::kHistoryDamaged, "{}: _seq {} holds what trailkeep never writes; run `trailkeep verify`",
         table_.name.text(), record.seq);
  }
  scratch_.clear();
  for (const Value& part : {record.csn, record.transaction_id, target::instant_value(record.commit_time)})
    append_identity(scratch_, part);
  const bool is_same_transaction = scratch_ == transaction_ && &definition == definition_;
  if (!is_same_transaction) transaction_ = scratch_;
  const bool completes_update = held_ && is_same_transaction && record.op == Op::Update &&
                                !record.is_before && record.seq == held_->seq + 1;
  if (!completes_update) flush_before();
  if (!is_same_transaction) finish(definition);

  if (record.op == Op::Update && record.is_before) {
    held_arena_.clear();
    spread(record, before_);
    for (Value& value : before_) value = value.kept_in(held_arena_);
    held_ = {record.seq,
             record.op,
             true,
             record.csn.kept_in(held_arena_),
             record.transaction_id.kept_in(held_arena_),
             record.commit_time};
    return;
  }
  spread(record, after_);
  switch (record.op) {
    case Op::Update: update(record, completes_update ? Image(before_) : Image(), after_); break;
    case Op::Delete: erase(record); break;
    case Op::Truncate:
    case Op::Load: truncate(record); break;
    case Op::Gap: break;
    default: insert(record);
  }
  held_.reset();
}

void RowReplay::finish(const Definition& definition) {
  flush_before();
  end_transaction();
  while (definition_ < &definition) adopt(*(definition_ + 1));
}

void RowReplay::visit(const std::function<void(std::span<const Value>)>& visit) {
  rows_->visit("", [&](std::string_view /*key*/, Image row) {
    visit(row);
    return true;
  });
}

void RowReplay::adopt(const Definition& definition) {
  // A column that was dropped and is added again starts afresh.
  std::vector<size_t> forgotten;
  for (const Definition::Column& column : definition.columns) {
    const auto had_it = [&](const Definition& earlier) { return has_slot(earlier, column.slot); };
    if (!had_it(*definition_) && std::any_of(table_.definitions.data(), definition_, had_it))
      forgotten.push_back(column.slot);
  }
  const bool is_rekeyed =
      definition.key != definition_->key || table_.matched_by(definition) != filings_.back();
  definition_ = &definition;
  is_keyed_ = !keys_may_repeat(table_, definition);
  goes_by_spelling_ = goes_by_spelling(table_, definition);
  if (is_rekeyed) filings_.push_back(table_.matched_by(definition));
  if (is_rekeyed || !forgotten.empty()) refile(forgotten);
}

void RowReplay::refile(const std::vector<size_t>& forgotten_slots) {
  auto refiled = new_spill_map();
  rows_->visit("", [&](std::string_view old_key, Image row) {
    row_.assign(row.begin(), row.end());
    for (const size_t slot : forgotten_slots) row_[slot] = Value();
    const bool knows_key = key_of(row_, filings_.size() - 1, key_);
    if (!is_keyed()) append_sortable(key_, target::count_in(row_[table_.slots.size() + kRowId]));
    refiled->put(knows_key ? key_ : old_key, row_);
    return true;
  });
  rows_ = std::move(refiled);
}

void RowReplay::spread(const Record& record, Row& image) const {
  image.assign(table_.slots.size(), Value());
  for (size_t i = 0; i < record.values.size(); ++i) image[definition_->columns[i].slot] = record.values[i];
}

// A before row with no after row still shows what the row held.
void RowReplay::flush_before() {
  if (held_) update(*held_, before_, before_);
  held_.reset();
}

// If the new key is still taken at commit, the delete of the row that had it is missing from history.
void RowReplay::end_transaction() {
  if (!std::exchange(has_moves_, false)) return;
  deferred_.visit("", [&](std::string_view place, Image row) {
    rows_->put(place.substr(0, place.size() - sizeof(uint64_t)), row);
    return true;
  });
  deferred_.clear();
  arrivals_.clear();
}

void RowReplay::insert(const Record& record) {
  has_partial_keys_ |= !key_of(after_, filings_.size() - 1, key_);
  start_row(record.seq);
  lay_over(after_);
  stamp(record);
  if (!is_keyed()) append_sortable(key_, record.seq);
  if (has_moves_) arrivals_.erase(key_);
  rows_->put(key_, row_);
  tell(record, {}, row_);
}

void RowReplay::update(const Record& record, Image before, Image after) {
  const size_t latest = filings_.size() - 1;
  // The old key is the before row's, as far as that carries it.
  old_row_.assign(after.begin(), after.end());
  for (size_t i = 0; i < before.size(); ++i) {
    if (!before[i].is_absent()) old_row_[i] = before[i];
  }
  key_of(after, latest, new_key_);
  const uint64_t first_seq = record.seq - (before.empty() || record.is_before ? 0 : 1);
  if (writes_unseen() && key_of(old_row_, latest, key_) && key_ == new_key_) {
    start_row(first_seq);
    lay_over(before);
    lay_over(after);
    stamp(record);
    return rows_->amend(key_, row_);
  }
  if (!find(before)) meet_unseen_row(first_seq);
  lay_over(before);
  old_row_ = row_;
  lay_over(after);
  stamp(record);
  tell(record, old_row_, row_);
  if (!is_keyed()) has_partial_keys_ |= !key_of(row_, latest, new_key_);

  if (new_key_ == key_ && place_.starts_with(key_)) return rows_->put(place_, row_);
  if (new_key_ == key_ && place_.empty() && is_keyed()) return rows_->put(key_, row_);
  vacate();
  bool is_taken = false;
  if (is_keyed()) rows_->visit(new_key_, [&](auto /*key*/, auto /*row*/) { return !(is_taken = true); });
  has_moves_ = is_keyed();
  if (is_taken) {
    arrivals_.erase(new_key_);
  } else if (is_keyed()) {
    arrivals_.put(new_key_, after);
  }
  if (is_taken || !is_keyed()) append_sortable(new_key_, record.seq);
  (is_taken ? deferred_ : *rows_).put(new_key_, row_);
}

void RowReplay::erase(const Record& record) {
  if (writes_unseen() && key_of(after_, 0, key_)) return rows_->erase(key_);
  old_row_ = after_;
  if (!find(after_)) meet_unseen_row(record.seq);
  lay_over(after_);
  tell(record, row_, {});
  vacate();
}

void RowReplay::truncate(const Record& record) {
  end_transaction();
  if (options_.observer) visit([&](Image row) { tell(record, row, {}); });
  rows_->clear();
}

// False if the image lacks a part of the key.
bool RowReplay::key_of(Image image, size_t filing, std::string& key) const {
  key.assign(1, static_cast<char>(filing));
  bool is_whole = true;
  for (const size_t slot : filings_[filing]) {
    append_key_part(key, image[slot]);
    is_whole &= !image[slot].is_absent();
  }
  return is_whole;
}

// In every column that both know.
bool RowReplay::agree(Image image, Image row) const {
  const auto same = goes_by_spelling_ ? same_spelling : same_value;
  for (size_t i = 0; i < image.size(); ++i) {
    if (!image[i].is_absent() && !row[i].is_absent() && !same(image[i], row[i])) return false;
  }
  return true;
}

// Takes in hand the first row under `prefix` that agrees with `likeness`.
bool RowReplay::load(SpillMap& map, std::string_view prefix, Image likeness) {
  place_.clear();
  map.visit(prefix, [&](std::string_view place, Image row) {
    if (!agree(likeness, row)) return true;
    place_ = place;
    row_arena_.clear();
    row_.clear();
    for (const Value& value : row) row_.push_back(value.kept_in(row_arena_));
    return false;
  });
  return !place_.empty();
}

// Takes in hand the row that a change means, whose key is in old_row_.
bool RowReplay::find(Image before) {
  if (is_keyed()) key_of(old_row_, filings_.size() - 1, key_);
  if (is_keyed() && has_moves_ && meets_unknown_row(before)) return false;
  if (is_keyed() ? load(*rows_, key_) : find_among_equals(before)) return true;
  for (size_t filing = filings_.size() - 1; filing-- > 0;) {
    if (key_of(old_row_, filing, scratch_) && load(*rows_, scratch_, before)) return true;
  }
  return false;
}

bool RowReplay::find_among_equals(Image before) {
  const bool knows_key = key_of(old_row_, filings_.size() - 1, key_);
  // With a key, the other columns of an after image are new values. With none, they name the row.
  if (!definition_->key.empty() && knows_key) return load(*rows_, key_, before);
  if (knows_key && load(*rows_, key_, old_row_)) return true;
  return (!knows_key || has_partial_keys_) && load(*rows_, key_.substr(0, 1), old_row_);
}

// If the before row differs from the row that has just moved to this key, a row that history never saw had
// the key, and the key update was deferred until it left.
bool RowReplay::meets_unknown_row(Image before) {
  if (!load(arrivals_, key_)) return false;
  const bool is_unknown_row = !agree(before, row_);
  arrivals_.erase(key_);
  if (!is_unknown_row || !load(*rows_, key_)) return false;
  append_sortable(place_, 0);
  deferred_.put(place_, row_);
  place_ = key_;
  return true;
}

void RowReplay::start_row(uint64_t seq) {
  row_.assign(table_.slots.size() + (options_.keeps_stamps ? kExtras : kLastSeq), Value());
  row_[table_.slots.size() + kRowId] = target::count_value(seq);
}

// Takes in hand a new row for a change, whose key is in old_row_, that found none.
void RowReplay::meet_unseen_row(uint64_t seq) {
  start_row(seq);
  if (!is_keyed() || key_of(old_row_, filings_.size() - 1, scratch_) ||
      std::exchange(has_told_of_absent_key_, true))
    return;
  log::warn(
      "{}: the change at _seq {} lacks a key column, so the row that it means is left as it was; later ones "
      "may too",
      table_.name.text(), seq);
}

void RowReplay::lay_over(Image image) {
  for (size_t i = 0; i < image.size(); ++i) {
    if (!image[i].is_absent()) row_[i] = image[i];
  }
}

void RowReplay::stamp(const Record& record) {
  if (!options_.keeps_stamps) return;
  const std::span<Value> extras = std::span(row_).subspan(table_.slots.size());
  extras[kLastSeq] = target::count_value(record.seq);
  extras[kCsn] = record.csn;
  extras[kTransactionId] = record.transaction_id;
  extras[kCommitTime] = target::instant_value(record.commit_time);
}

// Takes the row in hand off its key, and gives the key to the first deferred key update that wants it.
void RowReplay::vacate() {
  if (!place_.empty()) rows_->erase(place_);
  place_.clear();
  deferred_.visit(key_, [&](std::string_view place, Image row) {
    place_ = place;
    rows_->put(key_, row);
    return false;
  });
  if (!place_.empty()) deferred_.erase(place_);
}

void RowReplay::tell(const Record& record, Image before, Image after) const {
  if (!options_.observer) return;
  const size_t slots = table_.slots.size();
  const uint64_t row = target::count_in((before.empty() ? after : before)[slots + kRowId]);
  options_.observer({record, *definition_, row, before.first(before.empty() ? 0 : slots),
                     after.first(after.empty() ? 0 : slots)});
}

}  // namespace trailkeep::history
