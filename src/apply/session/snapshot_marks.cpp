#include "snapshot_marks.h"

#include <algorithm>

#include "fail_at.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/matching.h"
#include "trailkeep/mapping/range_split.h"

namespace trailkeep::apply {
namespace {

using ExistingRows = params::MapSpec::ExistingRows;

// Of the group's earlier snapshots into a replica.
struct PastLoads {
  bool has_ours = false;
  bool has_other_rows = false;
};

PastLoads past_loads(Bindings& bindings, const std::string& group, const Route& route) {
  // An instantiation CSN is the user's word that the table is a copy of this source.
  PastLoads past{.has_ours = route.instantiation.has_value()};
  for (const Bindings::Writer& writer : bindings.writers_of(route.main.table->name)) {
    if (writer.group != group) continue;
    past.has_ours |= writer.key == route.key() && writer.load != Load::None;
    past.has_other_rows |= writer.load == Load::BesideOtherRows;
  }
  return past;
}

// Whether the map leaves the table with no row that a snapshot would not bring back.
bool only_mirrors(const params::ReplicatSpec& group, const Binding& binding) {
  const params::MapSpec& map = *binding.map;
  const bool may_cascade = binding.table->has_side_effects && !group.suppress_triggers;
  const auto filters_some = [](const params::Filter& filter) {
    return filter.tested.deletes != filter.tested.inserts;
  };
  return map.get.deletes && map.get.updates && map.get_truncates && !map.update_deletes &&
         !map.update_inserts && !map.handle_collisions && !may_cascade &&
         std::ranges::none_of(map.filters, filters_some);
}

// Null unless some row has a value in a column that the map does not fill.
const TargetColumn* column_that_only_target_has(target::Target& target, const Binding& binding) {
  const mapping::PlanOutline& outline = binding.bound.outline;
  for (const TargetColumn& column : binding.table->columns) {
    const bool is_filled = column.generated || std::ranges::count(outline.by_name, column.name) > 0 ||
                           std::ranges::count(outline.by_expression, column.name) > 0;
    if (!is_filled && has_row(target, binding.table->name, target::Field{column.name}.is_not_null()))
      return &column;
  }
  return nullptr;
}

// Returns whether the table is to be emptied.
bool must_replace(const params::ReplicatSpec& group, target::Target& target, const Binding& binding,
                  PastLoads past) {
  const bool is_reload = past.has_ours;
  const params::MapSpec& map = *binding.map;
  const std::string table = binding.table->name.text();
  const bool is_unsaid = map.existing_rows == ExistingRows::Stop;
  if (map.existing_rows == ExistingRows::Keep) {
    if (is_reload && binding.table->unique_keys.empty())
      fail_at(errors::kRowsUnknown, map.location,
              "a new snapshot of {} would double the rows that {} keeps, as it has no unique key; "
              "empty the table, or give the map `existing_rows: replace`",
              binding.source->name, table);
    return false;
  }
  if (is_unsaid && !is_reload && map.handle_collisions) return false;
  if (mapping::range_share_of(map).count > 1)
    fail_at(errors::kRowsOfOtherGroup, map.location,
            "the trail has a snapshot of {}, and {} holds rows that may be of other ranges; remove any "
            "older rows of this range yourself, and give the map `existing_rows: keep`",
            binding.source->name, table);
  if (is_unsaid && (!is_reload || past.has_other_rows || !only_mirrors(group, binding))) {
    fail_at(errors::kRowsUnknown, map.location,
            "{} already holds rows, and the trail has a snapshot of {}; empty the table, or give the map "
            "`existing_rows: replace`, `existing_rows: keep`{}",
            table, binding.source->name, is_reload ? "" : " or handlecollisions");
  }
  if (const TargetColumn* column = is_unsaid ? column_that_only_target_has(target, binding) : nullptr) {
    fail_at(errors::kRowsUnknown, map.location,
            "a new snapshot of {} would replace the rows of {}, and lose their values of column {}, which "
            "the map does not fill\n"
            "  to let those go, give the map `existing_rows: replace`\n"
            "  to keep them, give it `existing_rows: keep`, and delete yourself any rows that the source has "
            "lost",
            binding.source->name, table, column->name);
  }
  if (mapping::may_share_target(group, map, trail::name_parts(*binding.source)))
    fail_at(errors::kRowsOfOtherGroup, map.location,
            "{} may hold rows of other source tables, so they cannot be replaced; delete those of {} "
            "yourself, and give the map `existing_rows: keep`",
            table, binding.source->name);
  return true;
}

// What has the group skip changes that follow a snapshot, and the command that undoes it.
struct Hole {
  std::string cause;
  std::string advice;
};

std::optional<Hole> hole_after(const trail::Transaction& snapshot, const params::ReplicatSpec& group,
                               const Route& route, const StartPoint& start) {
  if (!snapshot.csn) return std::nullopt;
  const std::string& csn = snapshot.csn->text();
  if (route.instantiation && *route.instantiation > *snapshot.csn) {
    return Hole{"the instantiation CSN " + route.instantiation->text(),
                fmt::format("trailkeep instantiation set {} {} {} --only-target {}", group.arguments,
                            shell_word(route.main.source->name), csn, shell_word(route.main.target.text()))};
  }
  if ((start.csn && *start.csn > *snapshot.csn) || (start.time && *start.time > snapshot.commit_time))
    return Hole{"the start point", fmt::format("trailkeep run {} --aftercsn {}", group.arguments, csn)};
  return std::nullopt;
}

void warn_of(const std::optional<Hole>& hole, const Binding& binding) {
  if (!hole) return;
  log::warn("{} gets the snapshot of {}, and will lack the changes from there to {}", binding.target.text(),
            binding.source->name, hole->cause);
}

}  // namespace

void check_snapshot(const params::ReplicatSpec& group, target::Target& target, const Route& route,
                    Bindings& bindings) {
  const Binding& binding = route.main;
  if (!mapping::gathers_versions(*binding.map) && binding.map->get.inserts &&
      target::holds_rows(target, *binding.table))
    must_replace(group, target, binding, past_loads(bindings, group.name, route));
}

void SnapshotMarks::apply(Route& route, const mapping::Plan::Input& input) const {
  Binding& binding = route.main;
  const bool is_gap = input.change.kind == trail::Change::Kind::Gap;
  const std::optional<Hole> hole = hole_after(input.transaction, group, route, start);
  if (is_gap && review.find(route.key()) != nullptr) {
    sender.drained();
    review.note_state(route.key(), SourceState::Gone);
    router.review_again(binding.source->name);
  }
  if (binding.map->managed_history) {
    mapping::Counts uncounted;
    if (is_gap)
      return history.record_gap(sender.drained().qualify(binding.target),
                                history::Gap::of_mark(input.change, input.transaction));
    warn_of(hole, binding);
    output.run(binding, input, {}, uncounted);
    return;
  }
  if (is_gap) {
    return log::warn("{} may differ from {} until a new snapshot, {}", binding.target.text(),
                     binding.source->name, input.transaction.id);
  }
  if (mapping::gathers_versions(*binding.map) || !binding.map->get.inserts) return;

  target::Target& target = sender.drained();
  const std::string table = binding.table->name.text();
  Load load = Load::Alone;
  binding.lays_snapshot_over = false;
  if (target::holds_rows(target, *binding.table)) {
    if (hole) {
      fail(
          errors::kInstantiationPassed,
          "the snapshot of {} would put the rows of {} back, and the changes from there to {} would be lost\n"
          "  load the snapshot, and all after it:  {}",
          binding.source->name, table, hole->cause, hole->advice);
    }
    const PastLoads past = past_loads(review.stored(), group.name, route);
    if (must_replace(group, target, binding, past)) {
      target.write({.table = binding.table, .kind = RowWrite::Kind::Truncate});
      review.check_emptied(route.key(), *binding.map, BindingReview::Emptying::Snapshot);
      log::warn("replacing the rows of {} with a new snapshot of {}", table, binding.source->name);
    } else {
      binding.lays_snapshot_over = past.has_ours;
      load = Load::BesideOtherRows;
      if (binding.map->existing_rows == ExistingRows::Keep)
        router.note_shared(binding.table, Sharing::OtherSources);
    }
  }
  warn_of(hole, binding);
  review.stored().note_load(route.key(), load);
  audit.record("load",
               fmt::format("{} into {}{}{}", binding.source->name, table,
                           route.map_number > 0 ? fmt::format(", by map {}", route.map_number + 1) : "",
                           load == Load::BesideOtherRows ? ", beside its rows" : ""));
}

}  // namespace trailkeep::apply
