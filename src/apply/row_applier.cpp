#include "row_applier.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailkeep::apply {
namespace {

using Cause = RowError::Cause;
using Kind = RowWrite::Kind;
using mapping::Count;

constexpr size_t kMostWaitingBytes = size_t{48} << 20;
constexpr size_t kBytesPerWaitingRow = 192;  // beyond its values

// The whole row that an update leaves, as far as it is known.
std::vector<Value> row_after(const RowWrite& update) {
  std::vector<Value> values(update.values, update.values + update.table->columns.size());
  for (size_t i = 0; i < update.key->columns.size(); ++i) {
    Value& value = values[update.key->columns[i]];
    if (value.is_absent()) value = update.key_values[i];
  }
  return values;
}

std::vector<Value> key_within(const Value* values, const RowKey& key) {
  std::vector<Value> key_values;
  key_values.reserve(key.columns.size());
  for (const uint16_t column : key.columns) key_values.push_back(values[column]);
  return key_values;
}

std::string identity_of(std::span<const Value> key_values) {
  std::string identity;
  for (const Value& value : key_values) append_identity(identity, value);
  return identity;
}

std::optional<OwnedRow> first_row(target::Target& target, const RowWrite& row,
                                  std::span<const Value> key_values) {
  std::optional<OwnedRow> found;
  target.find_rows(*row.table, row.key->columns, key_values,
                   [&](auto /*names*/, std::span<const Value> values) {
                     found.emplace(values);
                     return false;
                   });
  return found;
}

// Nothing if the write met a duplicate key, in which case it has left no trace.
std::optional<bool> write_unless_duplicate(target::Target& target, const RowWrite& row) {
  target.savepoint();
  try {
    const bool found = target.write(row);
    target.release_savepoint();
    return found;
  } catch (const RowError& error) {
    target.rollback_savepoint();
    if (error.cause() != Cause::Duplicate) throw;
    return std::nullopt;
  }
}

// Lays `values` over the row that has their key. False if there is none.
bool overwrite(target::Target& target, const RowWrite& row, const Value* values) {
  const std::vector<Value> key_values = key_within(values, *row.key);
  if (std::ranges::any_of(key_values, &Value::is_absent)) return false;
  std::vector<Value> others(values, values + row.table->columns.size());
  for (const uint16_t column : row.key->columns) others[column] = Value();
  if (std::ranges::all_of(others, &Value::is_absent)) return first_row(target, row, key_values).has_value();
  return target.write({row.table, Kind::Update, others.data(), row.key, key_values.data()});
}

[[noreturn]] void reject_missing_row(const mapping::MappedRow& row) {
  std::vector<std::string> terms;
  for (size_t i = 0; i < row.write.key->columns.size(); ++i) {
    terms.push_back(row.write.table->columns[row.write.key->columns[i]].name +
                    (row.write.key_values[i].is_null() ? " = NULL" : " = <hidden>"));
  }
  const std::string message = fmt::format("no row has {}", fmt::join(terms, " and "));
  if (row.key_in_doubt) reject_value("{}; if the key is not really NULL, {}", message, mapping::kLogTheKey);
  throw RowError(Cause::MissingRow, message);
}

void pass_over_missing_row(const RowApplier::Request& request, mapping::Counts& counts) {
  if (!request.handles_collisions || request.row.key_in_doubt) reject_missing_row(request.row);
  ++counts[Count::Collisions];
}

}  // namespace

void RowApplier::write(target::Target& target, const Request& request, mapping::Counts& counts) {
  const RowWrite& row = request.row.write;
  switch (row.kind) {
    case Kind::Insert: insert(target, request, row, counts); break;
    case Kind::Update: return update(target, request, counts);
    case Kind::Delete:
      if (!target.write(row)) return pass_over_missing_row(request, counts);
      key_freed(target, row);
      break;
    case Kind::Truncate:
      target.write(row);
      std::erase_if(waiting_, [&](const auto& entry) { return entry.first.first == row.table; });
      break;
  }
}

std::set<Position> RowApplier::take_waiting() {
  std::set<Position> positions;
  for (const auto& [slot, row] : waiting_) positions.insert(row.position);
  waiting_.clear();
  waiting_bytes_ = 0;
  return positions;
}

void RowApplier::insert(target::Target& target, const Request& request, const RowWrite& row,
                        mapping::Counts& counts) {
  // In a history table, a key with no unique index would lead to some earlier row, not to the one in the way.
  const bool can_overwrite = request.handles_collisions && row.key != nullptr &&
                             (row.key->unique || !mapping::only_inserts(request.map));
  if (can_overwrite && write_unless_duplicate(target, row)) return;
  if (can_overwrite && overwrite(target, row, row.values)) {
    ++counts[Count::Collisions];
    return;
  }
  target.write(row);
}

void RowApplier::update(target::Target& target, const Request& request, mapping::Counts& counts) {
  const RowWrite& row = request.row.write;
  if (request.row.may_have_to_wait && request.may_wait && request.can_step_aside &&
      wait_for_key(target, request))
    return;

  const bool repairs_key = request.handles_collisions && request.row.changes_key;
  const std::optional<bool> found = repairs_key ? write_unless_duplicate(target, row) : target.write(row);
  if (!found && !request.can_step_aside) {
    throw RowError(
        Cause::Duplicate,
        "the new key is taken, perhaps by a row that is yet to move, and no row can wait for its key "
        "while triggers fire");
  }
  if (!found) {
    target.write({row.table, Kind::Delete, nullptr, row.key, row.key_values});
    if (!overwrite(target, row, row_after(row).data())) {
      throw RowError(Cause::Duplicate,
                     "the update collides with another row on a unique index other than the key");
    }
    ++counts[Count::Collisions];
  } else if (!*found) {
    const bool inserts = (repairs_key || request.map.insert_missing_updates) && !request.row.key_in_doubt;
    if (!inserts) return pass_over_missing_row(request, counts);
    insert(target, request, {row.table, Kind::Insert, row_after(row).data(), row.key}, counts);
    if (!request.map.insert_missing_updates) ++counts[Count::Collisions];
    return;
  }
  if (request.row.changes_key) key_freed(target, row);
}

bool RowApplier::wait_for_key(target::Target& target, const Request& request) {
  const RowWrite& row = request.row.write;
  std::vector<Value> values = row_after(row);
  const std::vector<Value> new_key = key_within(values.data(), *row.key);
  if (!first_row(target, row, new_key)) return false;
  const auto old_row = first_row(target, row, {row.key_values, row.key->columns.size()});
  if (!old_row) return false;

  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_absent() && !row.table->columns[i].generated) values[i] = (*old_row)[i];
  }
  WaitingRow waiting{OwnedRow(values), request.position};
  const size_t bytes = waiting.values.memory_bytes() + kBytesPerWaitingRow;
  if (waiting_bytes_ + bytes > kMostWaitingBytes) {
    fail(ExitCode::Data, "the rows that wait for other rows to give up their keys exceed the limit of {} MB",
         kMostWaitingBytes >> 20);
  }
  target.write({row.table, Kind::Delete, nullptr, row.key, row.key_values});
  key_freed(target, row);
  waiting_.emplace(Slot(row.table, identity_of(new_key)), std::move(waiting));
  waiting_bytes_ += bytes;
  return true;
}

void RowApplier::key_freed(target::Target& target, const RowWrite& row) {
  if (waiting_.empty()) return;
  const Slot slot(row.table, identity_of({row.key_values, row.key->columns.size()}));
  const auto first = waiting_.lower_bound(slot);
  if (first == waiting_.end() || first->first != slot) return;
  target.write({.table = row.table, .values = first->second.values.values().data()});
  waiting_bytes_ -= first->second.values.memory_bytes() + kBytesPerWaitingRow;
  waiting_.erase(first);
}

}  // namespace trailkeep::apply
