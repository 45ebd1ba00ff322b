#include "initial_load.h"

#include <algorithm>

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
bool only_mirrors(const params::GroupSpec& group, const Leg& leg) {
  const params::MapSpec& map = *leg.map;
  const bool may_cascade = leg.table->interacts && !group.suppress_triggers;
  const auto filters_some = [](const params::Filter& filter) {
    return filter.tested.deletes != filter.tested.inserts;
  };
  return map.get.deletes && map.get.updates && map.get_truncates && !map.update_deletes &&
         !map.update_inserts && !map.handle_collisions && !may_cascade &&
         std::ranges::none_of(map.filters, filters_some);
}

// Returns whether the table is to be emptied.
bool must_replace(const params::GroupSpec& group, const Leg& leg, PastLoads past) {
  const bool is_reload = past.has_ours;
  const params::MapSpec& map = *leg.map;
  const std::string table = leg.table->name.text();
  const bool is_unsaid = map.existing_rows == ExistingRows::Stop;
  if (map.existing_rows == ExistingRows::Keep) {
    if (is_reload && leg.table->unique_keys.empty())
      params::refuse(map.location,
                     "a new snapshot of {} would double the rows that {} keeps, as it has no unique key; "
                     "empty the table, or give the map `existing_rows: replace`",
                     leg.source->name, table);
    return false;
  }
  if (is_unsaid && !is_reload && map.handle_collisions) return false;
  if (mapping::range_share_of(map).count > 1)
    params::refuse(
        map.location,
        "the trail has a snapshot of {}, and {} holds rows that may be of other ranges; remove any "
        "older rows of this range yourself, and give the map `existing_rows: keep`",
        leg.source->name, table);
  if (is_unsaid && (!is_reload || past.has_other_rows || !only_mirrors(group, leg))) {
    params::refuse(
        map.location,
        "{} already holds rows, and the trail has a snapshot of {}; empty the table, or give the map "
        "`existing_rows: replace`, `existing_rows: keep`{}",
        table, leg.source->name, is_reload ? "" : " or handlecollisions");
  }
  if (mapping::may_share_target(group, map, trail::name_parts(*leg.source)))
    params::refuse(map.location,
                   "{} may hold rows of other source tables, so they cannot be replaced; delete those of {} "
                   "yourself, and give the map `existing_rows: keep`",
                   table, leg.source->name);
  return true;
}

// What has the group pass over changes that follow a snapshot, and the command that undoes it.
struct Hole {
  std::string cause;
  std::string remedy;
};

std::optional<Hole> hole_after(const trail::Transaction& snapshot, const params::GroupSpec& group,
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

void warn_of(const std::optional<Hole>& hole, const Leg& leg) {
  if (!hole) return;
  log::warn("{} gets the snapshot of {}, and will lack the changes from there to {}", leg.target.text(),
            leg.source->name, hole->cause);
}

}  // namespace

void Marks::apply(Route& route, const mapping::Plan::Input& input) const {
  Leg& leg = route.main;
  const bool is_gap = input.change.kind == trail::Change::Kind::Gap;
  const std::optional<Hole> hole = hole_after(input.transaction, group, route, start);
  if (is_gap && review.find(route.key()) != nullptr) {
    sender.drained();
    review.note_state(route.key(), SourceState::Gone);
    router.review_again(leg.source->name);
  }
  if (leg.map->managed_history) {
    mapping::Counts uncounted;
    if (is_gap)
      return history.record_gap(sender.drained().qualify(leg.target),
                                history::Gap::of_mark(input.transaction));
    warn_of(hole, leg);
    output.run(leg, input, {}, uncounted);
    return;
  }
  if (is_gap) {
    return log::warn("{} may differ from {} until a new snapshot, {}", leg.target.text(), leg.source->name,
                     input.transaction.id);
  }
  if (mapping::gathers_versions(*leg.map) || !leg.map->get.inserts) return;

  target::Target& target = sender.drained();
  const std::string table = leg.table->name.text();
  Load load = Load::Alone;
  leg.lays_snapshot_over = false;
  if (target::holds_rows(target, *leg.table)) {
    if (hole) {
      fail(
          ExitCode::Config,
          "the snapshot of {} would put the rows of {} back, and the changes from there to {} would be lost\n"
          "  load the snapshot, and all after it:  {}",
          leg.source->name, table, hole->cause, hole->remedy);
    }
    const PastLoads past = past_loads(review.stored(), group.name, route);
    if (must_replace(group, leg, past)) {
      target.write({.table = leg.table, .kind = RowWrite::Kind::Truncate});
      review.check_emptied(route.key(), *leg.map, BindingReview::Emptying::Snapshot);
      log::warn("replacing the rows of {} with a new snapshot of {}", table, leg.source->name);
    } else {
      leg.lays_snapshot_over = past.has_ours;
      load = Load::BesideOtherRows;
    }
  }
  warn_of(hole, leg);
  review.stored().note_load(route.key(), load);
  audit.record("load",
               fmt::format("{} into {}{}{}", leg.source->name, table,
                           route.map_number > 0 ? fmt::format(", by map {}", route.map_number + 1) : "",
                           load == Load::BesideOtherRows ? ", beside its rows" : ""));
}

}  // namespace trailkeep::apply
