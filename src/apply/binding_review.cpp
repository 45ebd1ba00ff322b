#include "binding_review.h"

#include <fmt/format.h>

#include <algorithm>

#include "source_columns.h"
#include "source_definitions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {

BindingReview::BindingReview(const params::GroupSpec& group, const Services& services, target::Target& target,
                             KnownMaps& maps, std::function<void()> on_progress)
    : group_(group),
      services_(services),
      target_(target),
      maps_(maps),
      on_progress_(std::move(on_progress)),
      stored_(target, group.name) {
  for (Binding& binding : stored_.read()) known_.emplace(binding.key, std::move(binding));
}

const Binding* BindingReview::find(const BindingKey& key) const {
  if (const auto exact = known_.find(key); exact != known_.end()) return &exact->second;
  const auto found = std::ranges::find_if(known_, [&](const auto& entry) {
    const auto& [its, binding] = entry;
    return (its.source == key.source ||
            (!binding.definition && equal_ignoring_case(its.source, key.source))) &&
           its.map_number == key.map_number && equal_ignoring_case(its.target.text(), key.target.text());
  });
  return found == known_.end() ? nullptr : &found->second;
}

void BindingReview::check_exclusions(const Route& route) {
  const Leg& leg = route.main;
  for (const params::NamePattern& exclusion : leg.map->exclude_columns) require_match(exclusion, leg);
  const Binding* binding = find(route.key());
  const std::string accept = fmt::format("if that is as it should be:  trailkeep accept {} {}",
                                         group_.arguments, shell_word(leg.source->name));
  if (binding != nullptr && binding->state == SourceState::WasExcluded)
    params::refuse(
        leg.map->location,
        "{} was under mapexclude by its former name, and would now be written; exclude it again\n  {}",
        leg.source->name, accept);
  for (const trail::ColumnDef& column : leg.definition().columns) {
    if (binding != nullptr && binding->must_exclude.contains(to_lower(column.name)) &&
        !mapping::is_excluded(*leg.map, leg.definition(), column))
      params::refuse(leg.map->location,
                     "an excluded column of {} has been renamed to {}, and would now be written; add that "
                     "name to exclude_columns\n  {}",
                     leg.source->name, column.name, accept);
  }
  if (binding == nullptr || !binding->definition) return refuse_renamed_table(leg);
  refuse_renamed_column(leg, *binding->definition);
}

void BindingReview::refuse_renamed_column(const Leg& leg, const trail::TableDef& earlier) const {
  const std::optional<PossibleRename> rename =
      possible_rename_of_excluded(*leg.map, earlier, leg.definition());
  if (!rename) return;
  fail(ExitCode::Config,
       "{}: the excluded column {} of {} may now be named {}; if it is, add that name to exclude_columns\n"
       "  if it is not:  trailkeep accept {} {}",
       leg.map->location.text(), rename->excluded, leg.source->name, fmt::join(rename->candidates, " or "),
       group_.arguments, shell_word(leg.source->name));
}

// A table that has gone may have come back under this name, for which its exclusions do not hold.
void BindingReview::refuse_renamed_table(const Leg& leg) const {
  const trail::TableDef& source = leg.definition();
  for (const auto& [key, gone] : known_) {
    if (gone.state == SourceState::Present || !gone.definition || key.source == source.name) continue;
    for (const trail::ColumnDef& column : source.columns) {
      if (!gone.excluded.contains(column.name) || mapping::is_excluded(*leg.map, source, column)) continue;
      fail(ExitCode::Config,
           "{}: {} may be {} under a new name, whose column {} is excluded; if it is, exclude that here "
           "too\n  if it is not:  trailkeep accept {} {}",
           leg.map->location.text(), source.name, key.source, column.name, group_.arguments,
           shell_word(key.source));
    }
  }
}

void BindingReview::refuse_unbound_rename(const Leg& leg, const trail::TableDef& other) const {
  if (const auto rename = possible_rename_of_excluded(*leg.map, other, leg.definition())) {
    params::refuse(leg.map->location,
                   "the excluded column {} of {} may here be named {}; add that name to exclude_columns, or "
                   "if it is another column, remove the entry",
                   rename->excluded, leg.source->name, fmt::join(rename->candidates, " or "));
  }
}

// An entry stays valid once it has matched, so the source may drop the column.
void BindingReview::require_match(const params::NamePattern& exclusion, const Leg& leg) {
  if (matched_.contains(&exclusion)) return;
  const auto has_column = [&](const trail::TableDef& table) {
    return leg.map->source.matches(trail::name_parts(table)) &&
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
    if (table.name == leg.source->name && !is_bound) refuse_unbound_rename(leg, table);
    return true;
  };
  if (has_column(leg.definition()) || std::ranges::any_of(known_, had_column) ||
      any_definition(group_, services_.files, has_it_in_trail, on_progress_)) {
    matched_.insert(&exclusion);
    return;
  }
  if (leg.map->source.has_wildcard()) {
    params::refuse(leg.map->location,
                   "{} in exclude_columns matches no column of the tables that the trail has described; "
                   "correct it, or, if its "
                   "table is yet to come, move it to a map of that table's own, above this one",
                   exclusion.text());
  }
  std::vector<std::string_view> names;
  for (const trail::ColumnDef& column : leg.definition().columns) names.push_back(column.name);
  params::refuse(leg.map->location, "{} in exclude_columns matches no column of {}; the nearest is {}",
                 exclusion.text(), leg.source->name, nearest_word(exclusion.parts.back().text, names));
}

void BindingReview::check_and_accept(const Route& route, FirstChange first_change) {
  const Leg& leg = route.main;
  const trail::TableDef& source = leg.definition();
  const Binding before = find(route.key()) != nullptr ? *find(route.key()) : Binding{route.key()};
  if (!leg.map->managed_history) {
    if (!before.definition && first_change == FirstChange::Other) {
      check_first_use(route);
      refuse_second_copy(route);
    }
    require_every_column_kept(target_, leg, before);
    if (!mapping::gathers_versions(*leg.map)) check_source_state(leg, before);
  }

  Binding binding = before;
  binding.key = route.key();
  for (const trail::ColumnDef& column : source.columns) {
    binding.unmapped.erase(column.name);
    binding.reused.erase(to_lower(column.name));
    if (mapping::is_excluded(*leg.map, source, column)) binding.excluded.insert(column.name);
  }
  binding.unmapped.insert(leg.bound.outline.unread.begin(), leg.bound.outline.unread.end());
  binding.definition = source;
  binding.state = SourceState::Present;
  const auto stored_part = [](const Binding& each) {
    return std::tie(each.key, each.unmapped, each.excluded, each.state, each.reused);
  };
  if (!before.definition || before.definition->columns != source.columns ||
      stored_part(before) != stored_part(binding))
    unsaved_.insert(binding.key);
  if (before.key != binding.key) replaced_.push_back(known_.extract(before.key).key());
  known_[route.key()] = std::move(binding);
}

void BindingReview::check_source_state(const Leg& leg, const Binding& binding) {
  const SourceState state = binding.state;
  const std::string accept =
      fmt::format("trailkeep accept {} {}", group_.arguments, shell_word(leg.source->name));
  if (state == SourceState::Dropped && target::holds_rows(target_, *leg.table)) {
    params::refuse(leg.map->location,
                   "the source has a new table {}, and {} still holds the rows of the one that was dropped; "
                   "empty it\n  or, to keep them:  {}",
                   leg.source->name, leg.table->name.text(), accept);
  }
  for (const trail::ColumnDef& column : leg.definition().columns) {
    const bool is_copied = std::ranges::count(leg.bound.outline.uncopied, column.name) == 0 &&
                           !mapping::is_excluded(*leg.map, leg.definition(), column);
    if (!is_copied || !binding.reused.contains(to_lower(column.name)) ||
        !target::holds_rows(target_, *leg.table))
      continue;
    params::refuse(leg.map->location,
                   "the name {} of {} now means another column, so the rows of {} may have the wrong values "
                   "under it; make the source's changes to it\n  and then:  {}",
                   column.name, leg.source->name, leg.table->name.text(), accept);
  }
  if (state == SourceState::FilledUnseen) {
    params::refuse(leg.map->location,
                   "{} began with rows that are not in the trail, from a query or under another name; load "
                   "them into {}\n  and then:  {}",
                   leg.source->name, leg.table->name.text(), accept);
  }
}

// Oracle's Replicat would find the CSN of a Data Pump import in a view that only Oracle has.
void BindingReview::check_first_use(const Route& route) {
  const Leg& leg = route.main;
  if (!group_.expects_instantiation || route.instantiation) return;
  const KnownMap* map = maps_.covering(trail::name_parts(*leg.source), leg.table->name);
  if (map != nullptr && map->origin != KnownMap::Origin::Plain) return;
  const bool is_written_to = !stored_.writers_of(leg.table->name).empty();
  if (is_written_to || !target::holds_rows(target_, *leg.table)) return;
  params::refuse(leg.map->location,
                 "the group asks for instantiation filtering, and {0} holds rows but has no instantiation "
                 "CSN, so they could be doubled\n"
                 "  give the CSN that it was loaded at:  trailkeep instantiation set {1} {2} CSN\n"
                 "  or, if no table was loaded from an export, remove ENABLE_INSTANTIATION_FILTERING",
                 leg.table->name.text(), group_.arguments, shell_word(leg.source->name));
}

// The changes that another group applied before it lost its map are still in the trail.
void BindingReview::refuse_second_copy(const Route& route) {
  const Leg& leg = route.main;
  if (route.instantiation || leg.map->handle_collisions || !maps_.has_other_groups()) return;
  const KnownMap* map = maps_.covering(trail::name_parts(*leg.source), leg.table->name);
  if (map != nullptr && map->origin != KnownMap::Origin::Plain) return;
  const std::set<std::string> sharing = maps_.others_that_take(leg.map->source, leg.map->target);
  for (const Bindings::Writer& writer : stored_.writers_of(leg.table->name)) {
    if (writer.group == group_.name || writer.key.source != leg.source->name ||
        sharing.contains(writer.group) || !maps_.reads_our_trail(writer.group) ||
        !target::holds_rows(target_, *leg.table))
      continue;
    params::refuse(
        leg.map->location,
        "group {0} has written the changes of {1} in this trail to {2}, so rows could be written twice; "
        "empty the table\n"
        "  or give the CSN at which that group last had the map:  trailkeep instantiation set {3} {4} CSN",
        writer.group, leg.source->name, leg.table->name.text(), group_.arguments,
        shell_word(leg.source->name));
  }
}

void BindingReview::save() {
  if (unsaved_.empty()) return;
  stored_.create_if_missing();
  target_.begin();
  for (const BindingKey& key : std::exchange(replaced_, {})) stored_.erase(key);
  for (const BindingKey& key : std::exchange(unsaved_, {})) stored_.write(known_.at(key));
  target_.commit();
}

void BindingReview::check_emptied(const BindingKey& key, const params::MapSpec& map, Emptying by) {
  const std::string_view advice =
      by == Emptying::Truncate
          ? "delete this source's rows yourself, and have the map ignore truncates"
          : "delete any older rows of this source yourself, and give the map `existing_rows: keep`";
  const std::string_view cause = by == Emptying::Truncate ? "a truncate" : "a new snapshot";
  maps_.require_sole_writer(key, stored_, cause, advice);
  for (const Bindings::Writer& writer : stored_.writers_of(key.target)) {
    if (writer.group != group_.name) continue;
    if (writer.load == Load::BesideOtherRows && map.existing_rows == params::MapSpec::ExistingRows::Keep) {
      params::refuse(map.location,
                     "{} holds the rows that `existing_rows: keep` kept, and {} would remove them; {}, or "
                     "remove that setting",
                     key.target.text(), cause, advice);
    }
    if (by == Emptying::Truncate && writer.key.source != key.source && writer.state == SourceState::Present) {
      params::refuse(map.location,
                     "{0} may hold rows that this group wrote from {1}, and a truncate would remove them; "
                     "{2}\n  if they may go:  trailkeep forget {3} {4} --table {5}",
                     key.target.text(), writer.key.source, advice, group_.arguments, group_.name,
                     shell_word(key.target.text()));
    }
  }
  stored_.note_emptied(key, services_.clock.now());
}

void BindingReview::note_state(const BindingKey& key, SourceState state) {
  note(key, [&](Binding& binding) { binding.state = state; });
}

void BindingReview::note(const BindingKey& key, const std::function<void(Binding&)>& change) {
  const Binding* known = find(key);
  Binding& binding = known_.try_emplace(known != nullptr ? known->key : key, Binding{key}).first->second;
  change(binding);
  stored_.write(binding);
}

bool BindingReview::has_other_sources(const Route& route) {
  const BindingKey key = route.key();
  const auto is_other = [&](const auto& entry) {
    return entry.first.target == key.target && entry.first.source != key.source &&
           entry.second.state == SourceState::Present;
  };
  return std::ranges::any_of(known_, is_other) ||
         std::ranges::any_of(stored_.writers_of(key.target), [&](const Bindings::Writer& writer) {
           return writer.group != group_.name && writer.state != SourceState::Forgotten &&
                  (writer.key.source != key.source || !maps_.reads_our_trail(writer.group));
         });
}

}  // namespace trailkeep::apply
