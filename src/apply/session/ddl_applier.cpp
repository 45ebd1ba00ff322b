#include "ddl_applier.h"

#include <algorithm>

#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/matching.h"
#include "trailkeep/value/names.h"

namespace trailkeep::apply {
namespace {

using DdlKind = trail::DdlEffect::Kind;

BindingKey key_of(const DdlReach& reach) { return {reach.source, reach.target, reach.map_number}; }

// Whether the map is meant to keep rows that the source loses in this way.
bool keeps_removed_rows(const params::MapSpec& map, DdlKind effect) {
  if (effect == DdlKind::Truncate || effect == DdlKind::TruncatePart) return !map.get_truncates;
  return effect != DdlKind::ChangeRows && (!map.get.deletes || map.update_deletes);
}

}  // namespace

void DdlApplier::apply(const mapping::Plan::Input& input) const {
  const trail::Ddl& ddl = *input.change.ddl;
  const std::vector<trail::DdlEffect> effects = trail::effects_of(ddl);
  if (effects.empty() || is_known_to_spare_tables(effects.front(), input.change.record.position)) return;
  KnownSources known;
  for (const auto& [key, record] : review.all()) {
    if (record.definition) known.bound.insert(key.source);
  }
  for (const Instantiation& entry : router.instantiations().all()) known.instantiated.push_back(entry.source);
  for (const DdlReach& reach : reach_of(ddl, *environment.group, known, sender.drained())) {
    const Route route{
        .main = {.target = reach.target},
        .instantiation = router.instantiations().find(trail::name_parts({reach.source}), reach.target)};
    if (route.predates(input.transaction)) continue;
    sender.drained();
    if (!reach.effect.changes_rows()) {
      reach.effect.kind == DdlKind::AddColumnWithDefault ? note_added_column(reach)
                                                         : note_column_change(reach);
      continue;
    }
    note_source_state(reach);
    if (reach.table == nullptr) continue;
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

// A statement on a tablespace or a cluster does not say which tables it empties. Most concern none of the
// group's, and a gap in every history table could not be taken back, so the user is asked.
bool DdlApplier::is_known_to_spare_tables(const trail::DdlEffect& effect, Position position) const {
  if (effect.table != TableName()) return false;
  if (review.setup().accepted_ddl.contains(ddl_token(position))) return true;
  const auto would_be_wrong = [&](const params::MapSpec& map) {
    return map.on_source_change != params::MapSpec::OnSourceChange::Ignore &&
           (map.managed_history ||
            (!mapping::gathers_versions(map) && !keeps_removed_rows(map, effect.kind)));
  };
  if (std::ranges::none_of(environment.group->maps, would_be_wrong)) return false;
  fail(errors::kDdlNotFollowed,
       "{}, and the trail does not say which tables lost rows\n"
       "  if none of this group's did:  trailkeep accept {} --ddl-seqno {} --ddl-rba {}\n"
       "  otherwise make the same change to their replicas, and skip the transaction; every table of managed "
       "history then has a gap",
       effect.cause, environment.group->arguments, position.seqno, position.rba);
}

// Under this name, or under one that it had before.
bool DdlApplier::was_excluded(const TableName& table) const {
  const auto names_it = [&](const params::NamePattern& pattern) {
    return pattern.matches(std::array{table.schema, table.name});
  };
  const auto had_it_before = [&](const auto& entry) {
    return entry.second.state == SourceState::WasExcluded &&
           equal_ignoring_case(trail::name_parts({entry.first.source}).back(), table.name);
  };
  return std::ranges::any_of(environment.group->excluded_sources, names_it) ||
         std::ranges::any_of(review.all(), had_it_before);
}

// What the next change under this name has to know.
void DdlApplier::note_source_state(const DdlReach& reach) const {
  const params::MapSpec& map = *reach.map;
  const bool follows_source = !map.managed_history && !mapping::gathers_versions(map) &&
                              !keeps_removed_rows(map, reach.effect.kind) &&
                              map.on_source_change != params::MapSpec::OnSourceChange::Ignore;
  const BindingRecord* known = review.find(key_of(reach));
  const bool is_known = known != nullptr;
  // The table may only be passing through this name.
  if (is_known && known->state == SourceState::WasExcluded) return;
  if (reach.effect.former_name && was_excluded(*reach.effect.former_name)) {
    review.note_state(key_of(reach), SourceState::WasExcluded);
  } else if (reach.effect.kind == DdlKind::Drop && (is_known || (follows_source && reach.table != nullptr))) {
    review.note_state(key_of(reach), follows_source ? SourceState::Dropped : SourceState::Gone);
  } else if (reach.effect.kind == DdlKind::ChangeRows && follows_source && reach.table == nullptr) {
    review.note_state(key_of(reach), SourceState::FilledUnseen);
  } else {
    return;
  }
  router.review_again(reach.source);
}

// A column that the target lacks stops the group later, and that message asks for the default.
void DdlApplier::note_added_column(const DdlReach& reach) const {
  if (reach.table == nullptr || reach.map->managed_history ||
      reach.map->on_source_change == params::MapSpec::OnSourceChange::Ignore)
    return;
  const auto column = find_by_name(reach.table->columns, reach.effect.column);
  if (!column || reach.table->columns[*column].has_default) return;
  review.note(key_of(reach),
              [&](BindingRecord& record) { record.refill.insert(to_lower(reach.effect.column)); });
  router.review_again(reach.source);
}

void DdlApplier::note_column_change(const DdlReach& reach) const {
  const params::MapSpec& map = *reach.map;
  const std::string from = to_lower(reach.effect.column);
  const std::string to = to_lower(reach.effect.new_column);
  const BindingRecord* known = review.find(key_of(reach));
  const auto is_from = [&](const std::string& name) { return to_lower(name) == from; };
  const bool is_excluded = mapping::is_excluded(map, {reach.source}, {reach.effect.column}) ||
                           (known != nullptr && (known->must_exclude.contains(from) ||
                                                 std::ranges::any_of(known->excluded, is_from)));
  const auto target_has = [&](const std::string& name) {
    return reach.table != nullptr &&
           std::ranges::any_of(reach.table->columns,
                               [&](const TargetColumn& column) { return to_lower(column.name) == name; });
  };
  // A table that has been altered ahead of the group no longer has the old name.
  const bool is_reused = !is_excluded && target_has(from) && (to.empty() || target_has(to)) &&
                         !map.managed_history &&
                         map.on_source_change != params::MapSpec::OnSourceChange::Ignore;
  const bool was_unmapped = to.empty() && known != nullptr && std::ranges::any_of(known->unmapped, is_from);
  if (!is_excluded && !is_reused && !was_unmapped) return;
  review.note(key_of(reach), [&](BindingRecord& record) {
    record.must_exclude.erase(from);
    if (was_unmapped) std::erase_if(record.unmapped, is_from);
    if (is_excluded && !to.empty()) record.must_exclude.insert(to);
    if (is_reused) record.refill.insert(to.empty() ? from : to);
  });
  router.review_again(reach.source);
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
  if (effect == DdlKind::Drop)
    return log::warn("{}: {}; {} keeps its rows", reach.source, reach.effect.cause, table);
  if (effect != DdlKind::ChangeRows && !target::holds_rows(sender.drained(), *reach.table)) return;
  fail(errors::kDdlNotFollowed,
       "{} cannot follow {}, because {} and the trail does not say which rows that changed; make the same "
       "change to it, or load it again, and then skip the transaction",
       table, reach.source, reach.effect.cause);
}

void DdlApplier::truncate(const DdlReach& reach) const {
  const params::MapSpec& map = *reach.map;
  if (mapping::range_share_of(map).count > 1 ||
      mapping::may_share_target(*environment.group, map, trail::name_parts({reach.source}))) {
    fail(errors::kSharedTruncate,
         "{} was truncated, and {} also takes rows from other source tables or ranges; delete this source's "
         "rows yourself, and have the map ignore truncates",
         reach.source, reach.table->name.text());
  }
  if (!reach.table->refusal.empty())
    fail(errors::kTableRefused, "cannot write to {}: {}", reach.table->name.text(), reach.table->refusal);
  sender.drained().write({.table = reach.table, .kind = RowWrite::Kind::Truncate});
  review.check_emptied(key_of(reach), map, BindingReview::Emptying::Truncate);
  ++counts_of(reach)[mapping::Count::Truncates];
}

// The record has no definition of the table, so the map is bound to the last that it had.
void DdlApplier::mark_truncate(const DdlReach& reach, const mapping::Plan::Input& input) const {
  const BindingRecord* record = review.find(key_of(reach));
  const trail::TableDef source = record != nullptr && record->definition
                                     ? *record->definition
                                     : trail::assume_definition({reach.source}, *reach.table);
  Binding binding{.map = reach.map,
                  .source = &source,
                  .target = reach.table->name,
                  .table = reach.table,
                  .bound = mapping::bind_plan(environment, *reach.map, source, *reach.table)};
  trail::Change change{
      .kind = trail::Change::Kind::Truncate, .table = &source, .record = input.change.record};
  change.record.io_type = trail::kTruncateRecordType;
  change.record.data = {};
  mapping::Counts& counts = counts_of(reach);
  ++counts[output.run(binding, {change, input.transaction}, {.singly = true}, counts)];
}

mapping::Counts& DdlApplier::counts_of(const DdlReach& reach) const {
  return tallies.of(tallies.entry_for({reach.source, to_lower(reach.table->name.text())}));
}

}  // namespace trailkeep::apply
