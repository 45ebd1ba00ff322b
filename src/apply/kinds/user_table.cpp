#include "user_table.h"

#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/target/stored_names.h"
#include "writer.h"

namespace trailkeep::apply {

trail::TableDef definition_for(const Writer& writer, const DdlReach& reach) {
  const BindingRecord* record = writer.review.find(key_of(reach));
  return record != nullptr && record->definition ? *record->definition
                                                 : trail::assume_definition({reach.source}, *reach.table);
}

void UserTable::bind(const Binder& binder, Binding& binding) const {
  if (binding.table == nullptr) {
    fail(errors::kNoTargetTable, "{}: the target has no table {} for {}; `trailkeep ddl {}` prints one",
         binding.map->location.text(), binder.target.qualify(binding.target).text(), binding.source->name,
         shell_word(binder.environment.group->file));
  }
  if (!binding.table->refusal.empty())
    fail(errors::kTableRefused, "cannot write to {}: {}", binding.table->name.text(), binding.table->refusal);

  if (target::StoredNames(binder.target).is_in_original(binding.table->name)) {
    params::fail_at(errors::kTableRefused, binding.map->location,
                    "{} is in a database that has this group's checkpoint too, so the target is a copy of "
                    "that one; leave the database out of the map's target",
                    binding.table->name.text());
  }

  binding.bound = {};
  if (binding.source->columns.empty() && binder.environment.group->source.assume_target_definitions) {
    binding.assumed_source =
        std::make_unique<trail::TableDef>(trail::assume_definition(*binding.source, *binding.table));
  } else {
    require_definition(binding);
  }
  binding.bound = mapping::bind_plan(binder.environment, *binding.map, binding.definition(), *binding.table);
}

void UserTable::open_gap(const Writer& /*writer*/, const Route& route, const Input& input) const {
  log::warn("{} may differ from {} until a new snapshot, {}", route.main.target.text(),
            route.main.source->name, input.transaction.id);
}

bool UserTable::keeps_removed_rows(const params::MapSpec& map, DdlKind effect) {
  if (effect == DdlKind::Truncate || effect == DdlKind::TruncatePart) return !map.get_truncates;
  return effect != DdlKind::ChangeRows && (!map.get.deletes || map.update_deletes);
}

void UserTable::log_kept_rows(const DdlReach& reach) {
  log::info("{}: {}; {} keeps its rows, as its map says", reach.source, reach.effect.cause,
            reach.table->name.text());
}

void UserTable::warn_of_unshown(const DdlReach& reach) {
  log::warn("{}: {}, which {} does not show", reach.source, reach.effect.cause, reach.table->name.text());
}

}  // namespace trailkeep::apply
