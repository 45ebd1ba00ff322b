#include "row_key.h"

#include <algorithm>

#include "trailkeep/mapping/matching.h"
#include "trailkeep/value/names.h"

namespace trailkeep::mapping {
namespace {

template <typename Items>
bool has_all(const Items& items, const Items& wanted) {
  return std::ranges::all_of(wanted, [&](auto item) { return std::ranges::count(items, item) > 0; });
}

std::vector<size_t> marked_as_key(const trail::TableDef& source) {
  std::vector<size_t> marked;
  for (size_t i = 0; i < source.columns.size(); ++i) {
    if (source.columns[i].key) marked.push_back(i);
  }
  return marked;
}

// A map that only inserts resolves no key, though @RANGE may hash it.
void refuse_unknown_keycols(const Scope& scope, const TableSchema& target) {
  for (const std::string& name : scope.map->key_columns) {
    if (find_by_name(target.columns, name) || find_by_name(scope.source->columns, name)) continue;
    params::refuse(scope.map->location, "keycols names {}, which is a column of neither {} nor {}", name,
                   target.name.text(), scope.source->name);
  }
}

}  // namespace

KeyColumns::KeyColumns(const Scope& scope, const ColumnMap& columns, const TableSchema& target)
    : scope_(scope), columns_(columns), target_(target), map_key_size_(columns.key.columns.size()) {
  find_inputs();
  refuse_unknown_keycols(scope, target);
  if (map_key_size_ == 0) return;
  const params::MapSpec& map = *scope.map;
  const std::vector<size_t> marked = marked_as_key(*scope.source);
  if (marked.empty() && !columns.key_is_whole_row)
    assumed_source_key_ = source_columns_of(columns.key.columns);

  // Rows that another map inserted need not have this source's key yet.
  const bool inserts_its_rows = map.get.inserts && !map.update_inserts && !only_inserts(map);
  const bool is_shared = may_share_target(*scope.environment->group, map, trail::name_parts(*scope.source));
  ColumnList all = columns.key.columns;
  ColumnList source_key;
  for (size_t i = 0; i < inputs_.size() && inserts_its_rows; ++i) {
    const auto column = static_cast<uint16_t>(i);
    const bool is_source_key = copies_source_key(column) && trail::has_true_key(*scope.source);
    // A constant such as the source's name may be all that tells two sources' rows apart.
    const bool names_source = is_shared && !columns.key.unique && columns.sources[i].expression &&
                              inputs_[i].columns.empty() && !inputs_[i].reads_record &&
                              !inputs_[i].reads_lookup;
    if (is_source_key) source_key.push_back(column);
    if ((is_source_key || names_source) && !has_all(all, {column})) all.push_back(column);
  }
  const bool has_source_key = !source_key.empty() && has_all(source_columns_of(source_key), marked);
  const auto is_copied = [&](uint16_t i) { return columns.sources[i].column.has_value(); };
  const bool has_assumed_key = !assumed_source_key_.empty() && std::ranges::all_of(all, is_copied);
  identifies_row_ = has_source_key || (has_assumed_key && columns.key.unique && inserts_its_rows);
  can_do_without_map_key_ = has_source_key && !is_shared;

  // Nothing says that the key is unique, so its only row here need not be the one that a change means. Under
  // handlecollisions or a trigger, the right row may differ from its before image.
  const bool rows_are_as_written = inserts_its_rows && map.get.updates && !gathers_versions(map) &&
                                   !map.handle_collisions && !target.has_side_effects;
  if (!identifies_row_ && !columns.key.unique && rows_are_as_written) add_copied_columns(all);

  choose_compared();
  all_ = key_on(std::move(all));
  choose_rules(has_source_key ? source_key : ColumnList());
}

void KeyColumns::add_copied_columns(ColumnList& key) const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto column = static_cast<uint16_t>(i);
    if (columns_.sources[i].column && !has_all(key, {column})) key.push_back(column);
  }
}

void KeyColumns::find_inputs() {
  inputs_.resize(target_.columns.size());
  for (const params::Assignment& assignment : scope_.map->colmap)
    inputs_[find_by_name(target_.columns, assignment.name).value()] = inputs_of(assignment.value, scope_);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (const auto column = columns_.sources[i].column) inputs_[i] = {.columns = {*column}};
  }
}

// Equal source rows may have been given different serial numbers or commit times. Where the source has no
// equal rows, or the table keeps deleted ones, any difference may be the one that matters.
void KeyColumns::choose_compared() {
  const params::MapSpec& map = *scope_.map;
  const bool keeps_old_rows = map.update_deletes || gathers_versions(map);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const bool is_mapped = columns_.sources[i].mapped();
    const bool is_of_row = is_mapped && !inputs_[i].reads_record && !inputs_[i].names_image;
    if (is_of_row || (is_mapped && keeps_old_rows) || (identifies_row_ && !target_.columns[i].generated))
      rules_.compared.push_back(static_cast<uint16_t>(i));
  }
}

void KeyColumns::choose_rules(const ColumnList& source_key) {
  rules_.key = key_on(columns_.key.columns);
  if (!rules_.key.unique) rules_.key = key_on(source_key).unique ? key_on(source_key) : all_;
  rules_.defers_key_updates = rules_.key.unique || identifies_row_;
  rules_.is_source_key = has_all(source_columns_of(rules_.key.columns), marked_as_key(*scope_.source));
}

RowKey KeyColumns::key_on(ColumnList columns) const {
  const bool unique =
      std::ranges::any_of(target_.unique_keys, [&](const ColumnList& key) { return has_all(columns, key); });
  const bool has_every_difference = has_all(columns, rules_.compared);
  return {std::move(columns), unique,
          has_every_difference ? RowKey::Several::TakeFirst : RowKey::Several::Refuse};
}

const RowKey& KeyColumns::part(const std::vector<bool>& used) {
  if (const auto found = parts_.find(used); found != parts_.end()) return found->second;
  ColumnList columns;
  for (size_t i = 0; i < used.size(); ++i) {
    if (used[i]) columns.push_back(all_.columns[i]);
  }
  return parts_.emplace(used, key_on(std::move(columns))).first->second;
}

bool KeyColumns::copies_source_key(uint16_t column) const {
  const auto source = columns_.sources[column].column;
  return source && scope_.source->columns[*source].key;
}

bool KeyColumns::decides_range() const {
  std::vector<size_t> copied;
  for (const uint16_t column : rules_.key.columns) {
    if (const auto source = columns_.sources[column].column) copied.push_back(*source);
  }
  return has_all(copied, scope_.range_columns);
}

std::vector<size_t> KeyColumns::source_columns_of(const ColumnList& columns) const {
  std::vector<size_t> read;
  for (const uint16_t column : columns)
    read.insert(read.end(), inputs_[column].columns.begin(), inputs_[column].columns.end());
  return read;
}

}  // namespace trailkeep::mapping
