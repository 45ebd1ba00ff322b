// The part of BindingReview that keeps excluded values out through renames (docs/source-changes.md).

#include <fmt/format.h>

#include <algorithm>

#include "binding_review.h"
#include "source_columns.h"
#include "source_definitions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {
namespace {

bool has_column_named(const trail::TableDef& table, const std::string& name) {
  return std::ranges::count(table.columns, name, &trail::ColumnDef::name) > 0;
}

// A column that `map` would write, and that may be one which was excluded from `other`; null if there is
// none.
const trail::ColumnDef* column_in_doubt(const params::MapSpec& map, const trail::TableDef& table,
                                        const BindingRecord& other) {
  const bool has_its_columns =
      std::ranges::all_of(other.definition->columns, [&](const trail::ColumnDef& column) {
        return other.excluded.contains(column.name) || has_column_named(table, column.name);
      });
  for (const trail::ColumnDef& column : table.columns) {
    if (mapping::is_excluded(map, table, column)) continue;
    const bool has_its_name = other.excluded.contains(column.name);
    // A table that is still there may have lost a partition, which has all its columns.
    if (other.state == SourceState::Reloaded) {
      if (has_its_name && has_its_columns) return &column;
      continue;
    }
    const bool may_be_renamed = has_its_columns && !has_column_named(*other.definition, column.name) &&
                                std::ranges::none_of(other.excluded, [&](const std::string& name) {
                                  return has_column_named(table, name);
                                });
    if (has_its_name || may_be_renamed) return &column;
  }
  return nullptr;
}

}  // namespace

void BindingReview::check_exclusions(const Route& route) {
  const Binding& binding = route.main;
  for (const params::NamePattern& exclusion : binding.map->exclude_columns) require_match(exclusion, binding);
  const BindingRecord* record = find(route.key());
  const std::string accept = "if that is as it should be:  " + accept_command(binding.source->name);
  if (record != nullptr && record->state == SourceState::WasExcluded)
    params::refuse(
        binding.map->location,
        "{} was under mapexclude by its former name, and would now be written; exclude it again\n  {}",
        binding.source->name, accept);
  for (const trail::ColumnDef& column : binding.definition().columns) {
    if (record != nullptr && record->must_exclude.contains(to_lower(column.name)) &&
        !mapping::is_excluded(*binding.map, binding.definition(), column))
      params::refuse(binding.map->location,
                     "an excluded column of {} has been renamed to {}, and would now be written; add that "
                     "name to exclude_columns\n  {}",
                     binding.source->name, column.name, accept);
  }
  if (record == nullptr || !record->definition || !is_present(record->state)) refuse_renamed_table(binding);
  if (record == nullptr || !record->definition) {
    for (const params::NamePattern& entry : group_.excluded_sources)
      refuse_misspelling(entry, *binding.source);
  }
  // The map may have been given another target.
  const auto earlier = known_.lower_bound({binding.source->name});
  if (record == nullptr && earlier != known_.end() && earlier->first.source == binding.source->name)
    record = &earlier->second;
  if (record != nullptr && record->definition) refuse_renamed_column(binding, *record);
}

void BindingReview::check_new_mapexcludes() {
  const NameList former = maps_.former_exclusions();
  for (const params::NamePattern& entry : group_.excluded_sources) {
    if (former.contains(entry.text())) continue;
    for (const auto& [key, record] : known_) {
      if (record.definition) refuse_misspelling(entry, *record.definition);
    }
  }
}

// A trail describes a table only once it changes, so an entry that matches none may yet be right. It is
// refused when a table that it resembles would be written by wildcards alone.
void BindingReview::refuse_misspelling(const params::NamePattern& mapexclude, const trail::TableDef& table) {
  const auto parts = trail::name_parts(table);
  if (matched_.contains(&mapexclude) || !mapexclude.resembles(parts)) return;
  const std::vector<mapping::Match> matches = mapping::matching_maps(group_, parts);
  const auto names_it = [](const mapping::Match& match) { return !match.map->source.has_wildcard(); };
  if (matches.empty() || std::ranges::any_of(matches, names_it)) return;
  const auto is_excluded = [&](const trail::TableDef& other) {
    return mapexclude.matches(trail::name_parts(other));
  };
  const auto was_written = [&](const auto& entry) {
    return entry.second.definition && is_excluded(*entry.second.definition);
  };
  if (std::ranges::any_of(known_, was_written) ||
      any_definition(group_, services_.files, is_excluded, on_progress_)) {
    matched_.insert(&mapexclude);
    return;
  }
  params::refuse(
      matches.front().map->location,
      "{0} in mapexclude matches no table that the trail has described, and this map would write "
      "{1}; correct the entry\n  if {1} is to be written, give it a map of its own, above this one",
      mapexclude.text(), table.name);
}

void BindingReview::refuse_renamed_column(const Binding& binding, const BindingRecord& earlier) const {
  // Our extract opens a gap for every rename.
  const Renames renames = earlier.state == SourceState::Gone ? Renames::ToAnyName : Renames::ToNewNames;
  const std::optional<PossibleRename> rename =
      possible_rename_of_excluded(*binding.map, *earlier.definition, binding.definition(), renames);
  if (!rename) return;
  fail(errors::kExclusionInDoubt,
       "{}: the excluded column {} of {} may now be named {}; if it is, add that name to exclude_columns\n"
       "  if it is not:  {}",
       binding.map->location.text(), rename->excluded, binding.source->name,
       fmt::join(rename->candidates, " or "), accept_command(binding.source->name));
}

// A table that has gone may have come back under this name, for which its exclusions do not hold.
void BindingReview::refuse_renamed_table(const Binding& binding) const {
  const trail::TableDef& source = binding.definition();
  for (const auto& [key, gone] : known_) {
    if (gone.state == SourceState::Present || gone.excluded.empty() || !gone.definition ||
        key.source == source.name)
      continue;
    if (const trail::ColumnDef* column = column_in_doubt(*binding.map, source, gone)) {
      fail(errors::kExclusionInDoubt,
           "{}: {} may be {} under a new name, or a part of it, so {} may be an excluded column; if it is, "
           "exclude it here too\n  if it is not:  {}",
           binding.map->location.text(), source.name, key.source, column->name, accept_command(key.source));
    }
  }
}

void BindingReview::refuse_unbound_rename(const Binding& binding, const trail::TableDef& other) const {
  if (const auto rename =
          possible_rename_of_excluded(*binding.map, other, binding.definition(), Renames::ToNewNames)) {
    params::refuse(binding.map->location,
                   "the excluded column {} of {} may here be named {}; add that name to exclude_columns, or "
                   "if it is another column, remove the entry",
                   rename->excluded, binding.source->name, fmt::join(rename->candidates, " or "));
  }
}

// An entry stays valid once it has matched, so the source may drop the column.
void BindingReview::require_match(const params::NamePattern& exclusion, const Binding& binding) {
  if (matched_.contains(&exclusion)) return;
  const auto has_column = [&](const trail::TableDef& table) {
    return binding.map->source.matches(trail::name_parts(table)) &&
           std::ranges::any_of(table.columns, [&](const trail::ColumnDef& column) {
             return mapping::names_column(exclusion, table, column.name);
           });
  };
  const auto had_column = [&](const auto& entry) {
    trail::TableDef table{entry.first.source};
    for (const std::string& name : entry.second.excluded) table.columns.push_back({name});
    return has_column(table);
  };
  // A definition that the group has never bound may be the one before a rename.
  const auto has_it_in_trail = [&](const trail::TableDef& table) {
    if (!has_column(table)) return false;
    const bool is_bound =
        std::ranges::any_of(known_, [&](const auto& entry) { return entry.first.source == table.name; });
    if (table.name == binding.source->name && !is_bound) refuse_unbound_rename(binding, table);
    return true;
  };
  if (has_column(binding.definition()) || std::ranges::any_of(known_, had_column) ||
      any_definition(group_, services_.files, has_it_in_trail, on_progress_)) {
    matched_.insert(&exclusion);
    return;
  }
  if (binding.map->source.has_wildcard()) {
    params::refuse(binding.map->location,
                   "{} in exclude_columns matches no column of the tables that the trail has described; "
                   "correct it, or, if its "
                   "table is yet to come, move it to a map of that table's own, above this one",
                   exclusion.text());
  }
  std::vector<std::string_view> names;
  for (const trail::ColumnDef& column : binding.definition().columns) names.push_back(column.name);
  params::refuse(binding.map->location, "{} in exclude_columns matches no column of {}; the nearest is {}",
                 exclusion.text(), binding.source->name, nearest_word(exclusion.parts.back().text, names));
}

}  // namespace trailkeep::apply
