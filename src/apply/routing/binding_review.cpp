#include "binding_review.h"

#include <fmt/format.h>

#include <algorithm>

#include "router.h"
#include "source_columns.h"
#include "source_definitions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {

BindingReview::BindingReview(const params::ReplicatSpec& group, const Services& services,
                             target::Target& target, KnownMaps& maps, std::function<void()> on_progress)
    : group_(group),
      services_(services),
      target_(target),
      maps_(maps),
      on_progress_(std::move(on_progress)),
      stored_(target, group.name) {
  for (BindingRecord& record : stored_.read()) known_.emplace(record.key, std::move(record));
}

const BindingRecord* BindingReview::find(const BindingKey& key) const {
  if (const auto exact = known_.find(key); exact != known_.end()) return &exact->second;
  const auto found = std::ranges::find_if(known_, [&](const auto& entry) {
    const auto& [its, record] = entry;
    return (its.source == key.source ||
            (!record.definition && equal_ignoring_case(its.source, key.source))) &&
           its.map_number == key.map_number && equal_ignoring_case(its.target.text(), key.target.text());
  });
  return found == known_.end() ? nullptr : &found->second;
}

void BindingReview::check_and_accept(const Route& route, FirstChange first_change) {
  const Binding& binding = route.main;
  const trail::TableDef& source = binding.definition();
  const BindingRecord* known = find(route.key());
  const BindingRecord before = known != nullptr ? *known : BindingRecord{route.key()};
  if (!binding.map->managed_history) {
    if (!before.definition && first_change == FirstChange::Other) {
      const KnownMap* map = maps_.covering(trail::name_parts(*binding.source), binding.table->name);
      if (!route.instantiation && (map == nullptr || map->origin == KnownMap::Origin::Plain)) {
        check_first_use(route);
        refuse_second_copy(route);
      }
    }
    require_every_column_kept(target_, binding, before);
    if (!mapping::gathers_versions(*binding.map)) check_source_state(binding, before);
  }

  BindingRecord record = before;
  record.key = route.key();
  for (const trail::ColumnDef& column : source.columns) {
    record.unmapped.erase(column.name);
    record.reused.erase(to_lower(column.name));
    if (mapping::is_excluded(*binding.map, source, column)) record.excluded.insert(column.name);
  }
  record.unmapped.insert(binding.bound.outline.unread.begin(), binding.bound.outline.unread.end());
  record.definition = source;
  const bool was_gone = before.state == SourceState::Gone || before.state == SourceState::Reloaded;
  record.state = was_gone && !record.excluded.empty() ? SourceState::Reloaded : SourceState::Present;
  const auto stored_part = [](const BindingRecord& each) {
    return std::tie(each.key, each.unmapped, each.excluded, each.state, each.reused);
  };
  if (!before.definition || before.definition->columns != source.columns ||
      stored_part(before) != stored_part(record))
    unsaved_.insert(record.key);
  if (before.key != record.key) replaced_.push_back(known_.extract(before.key).key());
  known_[route.key()] = std::move(record);
}

std::string BindingReview::accept_command(const std::string& source) const {
  return fmt::format("trailkeep accept {} {}", group_.arguments, shell_word(source));
}

void BindingReview::check_source_state(const Binding& binding, const BindingRecord& record) {
  const SourceState state = record.state;
  const std::string accept = accept_command(binding.source->name);
  if (state == SourceState::Dropped && target::holds_rows(target_, *binding.table)) {
    params::refuse(binding.map->location,
                   "the source has a new table {}, and {} still holds the rows of the one that was dropped; "
                   "empty it\n  or, to keep them:  {}",
                   binding.source->name, binding.table->name.text(), accept);
  }
  for (const trail::ColumnDef& column : binding.definition().columns) {
    const bool is_copied = std::ranges::count(binding.bound.outline.uncopied, column.name) == 0 &&
                           !mapping::is_excluded(*binding.map, binding.definition(), column);
    if (!is_copied || !record.reused.contains(to_lower(column.name)) ||
        !target::holds_rows(target_, *binding.table))
      continue;
    params::refuse(binding.map->location,
                   "the name {} of {} now means another column, so the rows of {} may have the wrong values "
                   "under it; make the source's changes to it\n  and then:  {}",
                   column.name, binding.source->name, binding.table->name.text(), accept);
  }
  if (state == SourceState::FilledUnseen) {
    params::refuse(binding.map->location,
                   "{} began with rows that are not in the trail, from a query or under another name; load "
                   "them into {}\n  and then:  {}",
                   binding.source->name, binding.table->name.text(), accept);
  }
}

// Oracle's Replicat would find the CSN of a Data Pump import in a view that only Oracle has.
void BindingReview::check_first_use(const Route& route) {
  const Binding& binding = route.main;
  if (!group_.expects_instantiation) return;
  const bool is_written_to = !stored_.writers_of(binding.table->name).empty();
  if (is_written_to || !target::holds_rows(target_, *binding.table)) return;
  params::refuse(binding.map->location,
                 "the group asks for instantiation filtering, and {0} holds rows but has no instantiation "
                 "CSN, so they could be doubled\n"
                 "  give the CSN that it was loaded at:  trailkeep instantiation set {1} {2} CSN\n"
                 "  or, if no table was loaded from an export, remove ENABLE_INSTANTIATION_FILTERING",
                 binding.table->name.text(), group_.arguments, shell_word(binding.source->name));
}

// The changes that another group applied before it lost its map are still in the trail.
void BindingReview::refuse_second_copy(const Route& route) {
  const Binding& binding = route.main;
  if (binding.map->handle_collisions || !maps_.has_other_groups()) return;
  const auto shares_map = [&](const std::string& group) {
    return maps_.others_that_take(binding.map->source, binding.map->target).contains(group);
  };
  for (const Bindings::Writer& writer : stored_.writers_of(binding.table->name)) {
    if (writer.group == group_.name || writer.key.source != binding.source->name || shares_map(writer.group))
      continue;
    // It may have started after this group did. A group stores its maps before it writes.
    maps_.read();
    if (shares_map(writer.group) || !maps_.reads_our_trail(writer.group) ||
        !target::holds_rows(target_, *binding.table))
      continue;
    params::refuse(
        binding.map->location,
        "group {0} has written the changes of {1} in this trail to {2}, so rows could be written twice; "
        "empty the table\n"
        "  or give the CSN at which that group last had the map:  trailkeep instantiation set {3} {4} CSN",
        writer.group, binding.source->name, binding.table->name.text(), group_.arguments,
        shell_word(binding.source->name));
  }
}

void BindingReview::adopt_definitions(const mapping::Environment& environment, history::Store& history,
                                      Position checkpoint) {
  const std::vector<trail::TableDef> sources =
      definitions_at(group_, services_.files, checkpoint, on_progress_);
  Tallies tallies;
  Router router(environment, target_, history, tallies);
  for (const trail::TableDef& source : sources) {
    try {
      for (Route& route : router.routes_of(source)) {
        if (!route.main.map->managed_history) router.bind_user_table(route.main);
        const BindingRecord* known = find(route.key());
        if (known == nullptr || !known->definition) check_and_accept(route, FirstChange::Snapshot);
      }
    } catch (const Error& error) {
      // If it matters, the table's next change meets it again.
      if (error.is_temporary()) throw;
    }
    on_progress_();
  }
}

void BindingReview::save() {
  if (unsaved_.empty()) return;
  stored_.create_if_missing();
  target_.begin();
  write_unsaved();
  target_.commit();
}

void BindingReview::write_unsaved() {
  for (const BindingKey& key : std::exchange(replaced_, {})) stored_.erase(key);
  for (const BindingKey& key : std::exchange(unsaved_, {})) stored_.write(known_.at(key));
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
    if (by == Emptying::Truncate && writer.key.source != key.source && is_present(writer.state)) {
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
  note(key, [&](BindingRecord& record) { record.state = state; });
}

void BindingReview::note(const BindingKey& key, const std::function<void(BindingRecord&)>& change) {
  const BindingRecord* known = find(key);
  BindingRecord& record =
      known_.try_emplace(known != nullptr ? known->key : key, BindingRecord{key}).first->second;
  change(record);
  stored_.write(record);
}

bool BindingReview::has_other_sources(const Route& route) {
  const BindingKey key = route.key();
  const auto is_other = [&](const auto& entry) {
    return entry.first.target == key.target && entry.first.source != key.source &&
           is_present(entry.second.state);
  };
  return std::ranges::any_of(known_, is_other) ||
         std::ranges::any_of(stored_.writers_of(key.target), [&](const Bindings::Writer& writer) {
           return writer.group != group_.name && writer.state != SourceState::Forgotten &&
                  (writer.key.source != key.source || !maps_.reads_our_trail(writer.group));
         });
}

}  // namespace trailkeep::apply
