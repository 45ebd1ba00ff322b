// The part of BindingReview that asks, at a table's first change, what the table may have missed before it.

#include "kinds/table_kind.h"
#include "trailkeep/apply/routing/binding_review.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::apply {

// Whether the user has said from where the table needs its changes.
bool BindingReview::has_start(const Route& route) const {
  const KnownMap* map = maps_.covering(trail::name_parts(*route.main.source), route.main.table->name);
  return route.instantiation || (map != nullptr && map->origin != KnownMap::Origin::NoStartGiven);
}

// Our extract begins a table with its snapshot, so an empty replica that meets a change first lacks rows.
void BindingReview::refuse_missed_snapshot(const Route& route) {
  const Binding& binding = route.main;
  if (!trail::is_from_our_extract(*binding.source) || !kind_of(*binding.map).traits.mirrors_source ||
      has_start(route))
    return;
  const std::vector<trail::ListedFile> files = trail::list_trail(services_.files, group_.trail);
  const std::optional<Position> place = maps_.place_of(group_.name);
  const bool is_purged = !files.empty() && files.front().seqno > 0;
  if (target::holds_rows(target_, *binding.table) ||
      (!is_purged && (!place || trail_.last_before(*place, binding.source->name) == nullptr)))
    return;
  params::fail_at(
      errors::kChangesMissed, binding.map->location,
      "{0} is empty, and the snapshot of {1} {2}, so it would lack rows\n"
      "  give the source's pg_current_wal_lsn():  trailkeep instantiation set {3} {4} CSN --only-target {5}\n"
      "  and then have the extract take a new snapshot, by dropping the table from its publication",
      binding.table->name.text(), binding.source->name,
      is_purged ? "may have been purged from the trail" : "was passed before the group had this map",
      group_.arguments, shell_word(binding.source->name), shell_word(binding.target.text()));
}

void BindingReview::refuse_export_before_capture(const Route& route) const {
  const trail::TableDef& source = *route.main.source;
  if (!route.instantiation || source.captured_since.empty() ||
      *route.instantiation >= Csn(source.captured_since))
    return;
  params::fail_at(
      errors::kChangesMissed, route.main.map->location,
      "{0} was loaded at CSN {1}, and the extract has captured {2} only since {3}, so it would lack the "
      "changes between\n"
      "  load it again from `trailkeep extract PARAMS --export`, and give that CSN\n"
      "  or, if the table did not change meanwhile:  trailkeep instantiation set {4} {5} {3}",
      route.main.table->name.text(), route.instantiation->text(), source.name, source.captured_since,
      group_.arguments, shell_word(source.name));
}

// A record by which only those columns are the user's choice to leave out that the user could see: the ones
// in the table's first definition, if the trail had that when the map first ran.
BindingRecord BindingReview::as_first_described(const Binding& binding) {
  const TrailDefinitions::Entry* first =
      binding.bound.outline.unread.empty() ? nullptr : trail_.first_of(binding.source->name);
  if (first == nullptr) return {};
  const std::optional<Position> seen_until =
      maps_.trail_end_when_new(trail::name_parts(*binding.source), binding.table->name);
  BindingRecord record{.definition = first->table};
  if (seen_until && first->position >= *seen_until) record.definition->columns.clear();
  for (const trail::ColumnDef& column : record.definition->columns) record.unmapped.insert(column.name);
  return record;
}

}  // namespace trailkeep::apply
