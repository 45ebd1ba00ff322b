#include "trailkeep/apply/inspection.h"

#include <set>

#include "known_maps.h"
#include "server_check.h"
#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/history/layout.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/matching.h"
#include "trailkeep/mapping/selection.h"
#include "workbench.h"

namespace trailkeep::apply {
namespace {

// Runs `attempt`, and notes the error if it is one that a run would stop with.
template <typename Attempt>
void noting_faults(std::vector<std::string>& faults, Attempt attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    if (error.code() == ExitCode::Temporary) throw;
    faults.emplace_back(error.what());
  }
}

class Inspector {
 public:
  Inspector(const params::GroupSpec& group, const Services& services)
      : group_(group),
        bench_(group, services, read_only_login_for(group)),
        target_(*bench_.target),
        known_maps_(target_, group),
        checkpoint_(CheckpointTable(target_, group.name).read()) {}

  Inspection inspect(std::span<const trail::TableDef> sources) && {
    note(check_server(target_, group_), result_);
    noting_faults(result_.faults, [&] { bench_.history.inspect_settings(group_); });
    for (const Error& conflict : known_maps_.range_conflicts()) result_.faults.emplace_back(conflict.what());
    std::ranges::move(known_maps_.range_gaps(), std::back_inserter(result_.warnings));
    for (const trail::TableDef& source : sources) {
      for (const mapping::Match& match : mapping::matching_maps(group_, trail::name_parts(source)))
        used_maps_.insert(match.map);
      noting_faults(result_.faults, [&] {
        for (Route& route : bench_.router.routes_of(source)) inspect_route(route);
      });
    }
    for (const params::MapSpec& map : group_.maps) {
      if (!used_maps_.contains(&map)) inspect_unused_map(map);
    }
    return std::move(result_);
  }

 private:
  static void note(target::Findings found, auto& report) {
    std::ranges::move(found.faults, std::back_inserter(report.faults));
    std::ranges::move(found.warnings, std::back_inserter(report.warnings));
  }

  void inspect_route(Route& route) {
    MapReport& report = inspect_leg(route.main);
    report.instantiation = route.instantiation;
    const bool is_new = checkpoint_ && checkpoint_->cursor &&
                        !known_maps_.cover(trail::name_parts(*route.main.source), route.main.target);
    if (is_new && !route.instantiation) {
      report.outline.warnings.push_back(
          fmt::format("the group has run without this map, so the table will lack its past, up to {}",
                      checkpoint_->csn ? "CSN " + checkpoint_->csn->text() : "the checkpoint"));
    }
    if (route.for_exceptions) inspect_leg(*route.for_exceptions).manner = "exceptions";
  }

  MapReport& inspect_leg(Leg& leg) {
    MapReport& report = result_.maps.emplace_back(MapReport{
        leg.source->name, target_.qualify(leg.target).text(), leg.map->location.text(), manner_of(*leg.map)});
    noting_faults(report.outline.faults, [&] {
      if (leg.map->managed_history) return inspect_history(leg, report.outline);
      bench_.router.bind_user_table(leg);
      report.target = leg.table->name.text();
      report.outline = leg.bound.outline;
      note_grants(target_.missing_grants(*leg.table, report.outline.writes), report.outline);
      const auto order = trail::is_from_our_extract(*leg.source) ? target::RowOrder::TableByTable
                                                                 : target::RowOrder::AsAtSource;
      note(target_.inspect_writes(*leg.table, report.outline.writes, order), report.outline);
    });
    return report;
  }

  void inspect_history(const Leg& leg, mapping::PlanOutline& outline) {
    require_definition(leg);
    const TableName name = target_.qualify(leg.target);
    const trail::TableDef recorded = bench_.history.recorded(name, *leg.source, *leg.map);
    const TableSchema wanted = history::wanted_table(target_, name, recorded);
    for (size_t i = 0; i < recorded.columns.size(); ++i) {
      outline.by_name.push_back(wanted.columns[i].name);
      if (recorded.columns[i].key) outline.key.push_back(wanted.columns[i].name);
    }
    mapping::Scope scope = mapping::make_scope(bench_.environment, *leg.map, *leg.source);
    const mapping::Selection compiles(scope);

    const auto [earlier, is_first] = history_tables_.try_emplace(name, leg.source->name, wanted);
    if (earlier->second.first != leg.source->name)
      history::refuse_sharing(name, earlier->second.first, leg.source->name);
    history::evolution_of(target_, earlier->second.second, wanted);
    if (const TableSchema* table = bench_.history.inspect(name, *leg.source)) {
      bench_.history.inspect_settings(group_, name);
      const history::Evolution evolution = history::evolution_of(target_, *table, wanted);
      if (!evolution.added.empty() || !evolution.widened.empty())
        note_grants(target_.missing_grants_to_create(name), outline);
      outline.writes = {RowWrite::Kind::Insert};
      note_grants(target_.missing_grants(*table, outline.writes), outline);
    } else {
      note_grants(target_.missing_grants_to_create(name), outline);
      target_.create_table_sql(wanted);  // refuses a table that the target cannot hold
    }
  }

  static void note_grants(const std::vector<std::string>& grants, mapping::PlanOutline& outline) {
    for (const std::string& grant : grants) {
      outline.faults.push_back("a privilege is missing: " + grant);
    }
  }

  void inspect_unused_map(const params::MapSpec& map) {
    result_.warnings.push_back(
        fmt::format("{}: no table in the trail or its definitions is taken by this map of {}",
                    map.location.text(), map.source.text()));
    if (map.managed_history || map.target.has_wildcard()) return;
    const TableName name = target_.qualify(map.target.target_for(std::array<std::string, 2>{}));
    if (target_.describe(name) == nullptr) {
      result_.faults.push_back(
          fmt::format("{}: the target has no table {}", map.location.text(), name.text()));
    }
  }

  const params::GroupSpec& group_;
  Workbench bench_;
  target::Target& target_;
  KnownMaps known_maps_;
  std::optional<Checkpoint> checkpoint_;
  std::set<const params::MapSpec*> used_maps_;
  std::map<TableName, std::pair<std::string, TableSchema>>
      history_tables_;  // by their first source and shape
  Inspection result_;
};

}  // namespace

Inspection inspect_group(const params::GroupSpec& group, std::span<const trail::TableDef> sources,
                         const Services& services) {
  return Inspector(group, services).inspect(sources);
}

}  // namespace trailkeep::apply
