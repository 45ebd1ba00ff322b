#include "ddl_applier.h"

#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {
namespace {

using DdlKind = trail::DdlEffect::Kind;

BindingKey key_of(const DdlReach& reach) { return {reach.source, reach.table->name, reach.map_number}; }

// Whether the map is meant to keep rows that the source loses in this way.
bool keeps_removed_rows(const params::MapSpec& map, DdlKind effect) {
  if (effect == DdlKind::Truncate || effect == DdlKind::TruncatePart) return !map.get_truncates;
  return effect != DdlKind::ChangeRows && (!map.get.deletes || map.update_deletes);
}

}  // namespace

void DdlApplier::apply(const mapping::Plan::Input& input) const {
  for (const DdlReach& reach : reach_of(*input.change.ddl, *environment.group, sender.drained())) {
    const Route route{
        .main = {.target = reach.table->name},
        .instantiation = router.instantiations().find(trail::name_parts({reach.source}), reach.table->name)};
    if (route.predates(input.transaction)) continue;
    sender.drained();
    if (!reach.map->managed_history) {
      apply_to_own_table(reach, input);
    } else if (reach.effect.kind == DdlKind::Truncate || reach.effect.kind == DdlKind::Drop) {
      history.record_truncate(reach.table->name, input.transaction);
      ++counts_of(reach)[mapping::Count::Truncates];
    } else {
      log::warn("{} has a gap from here, because {}", reach.table->name.text(), reach.effect.cause);
      history.record_gap(reach.table->name,
                         history::Gap::at_statement(input.transaction, std::string(reach.effect.cause)));
    }
  }
}

void DdlApplier::apply_to_own_table(const DdlReach& reach, const mapping::Plan::Input& input) const {
  const params::MapSpec& map = *reach.map;
  const DdlKind effect = reach.effect.kind;
  const std::string table = reach.table->name.text();
  if (keeps_removed_rows(map, effect))
    return log::info("{}: {}; {} keeps its rows, as its map says", reach.source, reach.effect.cause, table);
  if (effect == DdlKind::Truncate)
    return mapping::gathers_versions(map) ? mark_truncate(reach, input) : truncate(reach);
  if (mapping::gathers_versions(map) || map.on_source_change == params::MapSpec::OnSourceChange::Ignore)
    return log::warn("{}: {}, which {} does not show", reach.source, reach.effect.cause, table);
  if (effect == DdlKind::Drop) {
    log::warn("{}: {}; {} keeps its rows", reach.source, reach.effect.cause, table);
    review.note_source_dropped(key_of(reach));
    return router.review_again(reach.source);
  }
  if (effect != DdlKind::ChangeRows && !target::holds_rows(sender.drained(), *reach.table)) return;
  fail(ExitCode::Data,
       "{} cannot follow {}, because {} and the trail does not say which rows that changed; make the same "
       "change to it, or load it again, and then skip the transaction",
       table, reach.source, reach.effect.cause);
}

void DdlApplier::truncate(const DdlReach& reach) const {
  const params::MapSpec& map = *reach.map;
  if (mapping::range_share_of(map).count > 1 ||
      mapping::may_share_target(*environment.group, map, trail::name_parts({reach.source}))) {
    fail(ExitCode::Data,
         "{} was truncated, and {} also takes rows from other source tables or ranges; delete this source's "
         "rows yourself, and have the map ignore truncates",
         reach.source, reach.table->name.text());
  }
  if (!reach.table->refusal.empty())
    fail(ExitCode::Config, "cannot write to {}: {}", reach.table->name.text(), reach.table->refusal);
  sender.drained().write({.table = reach.table, .kind = RowWrite::Kind::Truncate});
  review.check_truncate(key_of(reach), map);
  ++counts_of(reach)[mapping::Count::Truncates];
}

// The record has no definition of the table, so the map is bound to the last that it had.
void DdlApplier::mark_truncate(const DdlReach& reach, const mapping::Plan::Input& input) const {
  const auto binding = review.all().find(key_of(reach));
  const bool is_known = binding != review.all().end() && binding->second.definition;
  const trail::TableDef source =
      is_known ? *binding->second.definition : trail::assume_definition({reach.source}, *reach.table);
  Leg leg{.map = reach.map,
          .source = &source,
          .target = reach.table->name,
          .table = reach.table,
          .bound = mapping::bind_plan(environment, *reach.map, source, *reach.table)};
  trail::Change change{
      .kind = trail::Change::Kind::Truncate, .table = &source, .record = input.change.record};
  change.record.io_type = trail::kTruncateRecordType;
  change.record.data = {};
  mapping::Counts& counts = counts_of(reach);
  ++counts[output.run(leg, {change, input.transaction}, {.singly = true}, counts)];
}

mapping::Counts& DdlApplier::counts_of(const DdlReach& reach) const {
  return tallies.of(tallies.entry_for({reach.source, to_lower(reach.table->name.text())}));
}

}  // namespace trailkeep::apply
