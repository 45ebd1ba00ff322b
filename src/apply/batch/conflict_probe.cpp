#include "conflict_probe.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "trailkeep/base/error.h"

namespace trailkeep::apply {
namespace {

// Follows one unique key of one table through a batch.
class KeyForecast {
 public:
  KeyForecast(const TableSchema& table, const ColumnList& columns) : table_(table), columns_(columns) {}

  void note(const RowWrite& row) {
    for (const Side side : {Side::Before, Side::After}) {
      if (!read_key(row, side) || states_.contains(identity_)) continue;
      states_.emplace(arena_.copy(identity_), KeyState::Free);
      to_ask_.insert(to_ask_.end(), key_.begin(), key_.end());
    }
  }

  void ask(target::Sink& target) {
    target.find_keys(table_, columns_, to_ask_, [&](auto /*names*/, auto found) {
      identify(found);
      if (const auto known = states_.find(identity_); known != states_.end()) known->second = KeyState::Taken;
      return true;
    });
  }

  // For each row in turn.
  bool collides(const RowWrite& row) {
    if (row.kind == RowWrite::Kind::Truncate) {
      for (auto& [identity, state] : states_) state = KeyState::Free;
      return false;
    }
    KeyState* before = state_of(row, Side::Before);
    KeyState* after = state_of(row, Side::After);
    const bool goes_through = (before == nullptr || *before == KeyState::Taken) &&
                              (after == nullptr || after == before || *after == KeyState::Free);
    if (goes_through) {
      if (before != nullptr) *before = KeyState::Free;
      if (after != nullptr) *after = KeyState::Taken;
    } else if (row.kind == RowWrite::Kind::Update) {
      for (KeyState* state : {before, after}) {
        if (state != nullptr) *state = KeyState::Unknown;
      }
    }
    return !goes_through;
  }

 private:
  // What a failed update leaves depends on its map's policy.
  enum class KeyState : uint8_t { Free, Taken, Unknown };
  enum class Side { Before, After };

  // Into key_ and identity_. False if the row has no whole key on that side.
  bool read_key(const RowWrite& row, Side side) {
    const bool finds_row = row.kind == RowWrite::Kind::Update || row.kind == RowWrite::Kind::Delete;
    const bool leaves_row = row.kind == RowWrite::Kind::Update || row.kind == RowWrite::Kind::Insert;
    if (side == Side::Before ? !finds_row : !leaves_row) return false;
    if (finds_row && row.key->columns != columns_) return false;
    key_.clear();
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Value set = side == Side::After ? row.values[columns_[i]] : Value();
      key_.push_back(set.is_absent() && finds_row ? row.key_values[i] : set);
    }
    identify(key_);
    return std::ranges::all_of(key_, &Value::is_present);
  }

  void identify(std::span<const Value> key) {
    identity_.clear();
    for (const Value& value : key) append_identity(identity_, value);
  }

  KeyState* state_of(const RowWrite& row, Side side) {
    return read_key(row, side) ? &states_.at(identity_) : nullptr;
  }

  const TableSchema& table_;
  const ColumnList& columns_;
  Arena arena_;
  boost::unordered_flat_map<std::string_view, KeyState> states_;
  std::vector<Value> to_ask_;
  std::vector<Value> key_;
  std::string identity_;
};

// Null if no unique index would make the look-ups quick.
const ColumnList* key_to_follow(const RowWrite& row) {
  if (row.key != nullptr && row.key->unique) return &row.key->columns;
  return row.table->unique_keys.empty() ? nullptr : row.table->unique_keys.data();
}

}  // namespace

std::vector<size_t> probe_for_conflicts(target::Sink& target, std::span<const RowWrite> rows) {
  std::map<const TableSchema*, KeyForecast> forecasts;
  for (const RowWrite& row : rows) {
    if (const ColumnList* key = key_to_follow(row))
      forecasts.try_emplace(row.table, *row.table, *key).first->second.note(row);
  }
  for (auto each = forecasts.begin(); each != forecasts.end();) {
    try {
      each->second.ask(target);
      ++each;
    } catch (const Error& error) {
      if (error.is_temporary()) throw;
      // The user may insert into a table and not read it.
      each = forecasts.erase(each);
    }
  }
  std::vector<size_t> colliding;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto forecast = key_to_follow(rows[i]) ? forecasts.find(rows[i].table) : forecasts.end();
    if (forecast != forecasts.end() && forecast->second.collides(rows[i])) colliding.push_back(i);
  }
  return colliding;
}

}  // namespace trailkeep::apply
