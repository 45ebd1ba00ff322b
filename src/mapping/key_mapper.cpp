#include "key_mapper.h"

#include <algorithm>

#include "trailkeep/value/number.h"

namespace trailkeep::mapping {

KeyMapper::KeyMapper(const Scope& scope, const ColumnMap& columns, const TableSchema& target, Cells& cells)
    : scope_(scope),
      columns_(columns),
      target_(target),
      cells_(cells),
      keys_(scope, columns, target),
      null_key_is_in_doubt_(has_real_key(*scope.source) && !trail::is_from_our_extract(*scope.source)) {
  for (size_t i = 0; i < target.columns.size(); ++i) {
    const Inputs& inputs = keys_.inputs(i);
    if (inputs.columns.size() > 1 && !inputs.tests_presence && !inputs.names_image)
      of_several_inputs_.push_back(static_cast<uint16_t>(i));
  }
}

// An expression could make something up for an absent column, and a SQLEXEC was run for the new row.
Value KeyMapper::old_value(size_t column, Counts& counts) {
  if (columns_.sources[column].expression) {
    const Inputs& inputs = keys_.inputs(column);
    if (!inputs.are_in(row_->old.row) ||
        (inputs.reads_lookup && !inputs.are_same_in(row_->old.row, row_->newest.row)))
      return {};
  }
  return cells_.map_cell(column, row_->old, counts);
}

bool KeyMapper::can_find(const Value& value, uint16_t column) const {
  if (!value.is_null()) return value.is_present();
  return !target_.columns[column].not_null && std::ranges::count(target_.primary_key, column) == 0;
}

bool KeyMapper::is_in_doubt(const Value& value, uint16_t column) const {
  return value.is_null() && null_key_is_in_doubt_ && keys_.copies_source_key(column);
}

void KeyMapper::map_key(MappedRow& row) {
  const ColumnList& key = keys_.all().columns;
  const std::span<Value> values = output_->arena().make_array<Value>(key.size());
  bool is_whole = true;
  for (size_t i = 0; i < key.size(); ++i) {
    values[i] = old_value(key[i], *counts_);
    if (values[i].is_present()) continue;
    is_whole &= can_find(values[i], key[i]);
    row.key_in_doubt |= is_in_doubt(values[i], key[i]);
  }
  row.old = this;
  row.write.key = &keys_.all();
  row.write.key_values = values.data();
  if (!is_whole || row.key_in_doubt) make_do_with_part(values, row);
}

void KeyMapper::make_do_with_part(std::span<Value> values, MappedRow& row) {
  const ColumnList& key = keys_.all().columns;
  const params::MapSpec& map = *scope_.map;
  std::optional<size_t> lacking;
  bool has_source_key = keys_.can_do_without_map_key() && !row.key_in_doubt;
  row.key_in_doubt = false;
  used_.assign(key.size(), true);
  for (size_t i = 0; i < key.size(); ++i) {
    const bool is_of_map_key = i < keys_.map_key_size();
    const bool in_doubt = is_in_doubt(values[i], key[i]);
    row.key_in_doubt |= in_doubt && is_of_map_key;
    used_[i] = can_find(values[i], key[i]) && (is_of_map_key || !in_doubt);
    if (used_[i]) continue;
    if (is_of_map_key && !lacking) lacking = i;
    has_source_key &= !keys_.copies_source_key(key[i]);
  }
  if (lacking && !has_source_key) reject_key(values[*lacking], key[*lacking]);

  // A key seldom changes, so its new value is a good way into its index. It could lead to a row that the
  // source has deleted, if the table keeps those.
  row.key_is_partial = lacking.has_value();
  const bool may_guess =
      row.key_is_partial && map.get.deletes && !map.update_deletes && !gathers_versions(map);
  size_t count = 0;
  for (size_t i = 0; i < key.size(); ++i) {
    if (may_guess && values[i].is_absent() && row.write.kind == RowWrite::Kind::Update) {
      Counts uncounted;
      values[i] = cells_.map_cell(key[i], row_->newest, uncounted);
      used_[i] = values[i].is_present();
    }
    if (used_[i]) values[count++] = values[i];
  }
  row.write.key = count == key.size() ? &keys_.all() : &keys_.part(used_);
}

void KeyMapper::reject_key(const Value& value, uint16_t column) const {
  const bool is_unlogged_key =
      (value.is_null() || keys_.copies_source_key(column)) && !trail::is_from_our_extract(*scope_.source);
  reject_value("key column {} is {}, so the row cannot be found; {}{}", target_.columns[column].name,
               value.is_null() ? "NULL" : "not in the trail as it was before the change",
               is_unlogged_key ? kLogTheKey : how_to_log_old_values(*scope_.source),
               is_unlogged_key || keys_.identifies_row() ? "" : ", or have the table copy the source's key");
}

void KeyMapper::refuse_stale_results(std::span<const Value> values, const RowContext& row) const {
  for (const uint16_t column : of_several_inputs_) {
    const Inputs& inputs = keys_.inputs(column);
    if (!values[column].is_absent() || inputs.are_in(row.row) || inputs.are_same_in(row_->old.row, row.row))
      continue;
    const size_t lacking =
        *std::ranges::find_if(inputs.columns, [&](size_t i) { return row.row[i].is_absent(); });
    reject_value(
        "column {} would keep an outdated value, as the update does not carry {}; {}, or say with @COLTEST "
        "what the column is to get",
        target_.columns[column].name, scope_.source->columns[lacking].name,
        how_to_log_old_values(*scope_.source));
  }
}

void KeyMapper::compare_keys(std::span<Value> values, MappedRow& row) const {
  const ColumnList& key = row.write.key->columns;
  const RowKey& colliding = keys_.rules().key;
  const bool has_one_key = key.size() == colliding.columns.size() && !row.key_is_partial;
  row.new_key_is_guarded = colliding.unique && !row.key_is_partial;
  for (size_t i = 0; i < key.size(); ++i) {
    Value& value = values[key[i]];
    const Value& old = row.write.key_values[i];
    const bool can_collide = has_one_key || std::ranges::count(colliding.columns, key[i]) > 0;
    if (can_collide) row.new_key_is_guarded &= !(value.is_absent() ? old : value).is_null();
    if (!value.is_absent() && !same_value(value, old)) {
      row.changes_key |= can_collide;
    } else if (!columns_.key_is_whole_row && !row.key_is_partial && same_spelling(value, old)) {
      value = Value();
    }
  }
}

std::span<const Value> KeyMapper::old_values() {
  if (!old_values_.empty()) return old_values_;
  old_values_ = output_->arena().make_array<Value>(target_.columns.size());
  Counts uncounted;
  for (size_t i = 0; i < old_values_.size(); ++i) {
    const Inputs& inputs = keys_.inputs(i);
    const bool was_written_so =
        !inputs.reads_record && !inputs.names_image && row_->change.kind != trail::Change::Kind::Insert;
    old_values_[i] = Value();
    if (!was_written_so && std::ranges::count(keys_.all().columns, i) == 0) continue;
    try {
      old_values_[i] = old_value(i, uncounted);
    } catch (const RowError&) {
      // A value that does not fit its column says nothing of the row.
    }
  }
  return old_values_;
}

bool KeyMapper::knows_key() {
  Counts uncounted;
  return keys_.identifies_row() && std::ranges::all_of(keys_.all().columns, [&](uint16_t column) {
           const Value value = old_value(column, uncounted);
           return can_find(value, column) && !is_in_doubt(value, column);
         });
}

bool KeyMapper::recall(std::span<Value> source_row) {
  MappedRow row{{.table = &target_, .kind = RowWrite::Kind::Delete}};
  map_key(row);
  recalled_ = output_->find(row.write);
  if (!recalled_) return false;
  for (size_t i = 0; i < target_.columns.size(); ++i) {
    const auto source = columns_.sources[i].column;
    if (source && source_row[*source].is_absent()) source_row[*source] = (*recalled_)[i];
  }
  return true;
}

}  // namespace trailkeep::mapping
