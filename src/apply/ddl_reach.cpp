#include "trailkeep/apply/ddl_reach.h"

#include <algorithm>

#include "bindings.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {
namespace {

// The names under which the group may know a table, or each table of a schema. A DDL record has no container.
std::set<std::string> source_names(const TableName& table, const params::GroupSpec& group,
                                   const NameList& bound) {
  std::set<std::string> names;
  for (const std::string& name : bound) {
    const std::vector<std::string> parts = trail::name_parts({name});
    const bool is_in_schema = parts.size() < 2 || table.schema.empty() ||
                              equal_ignoring_case(parts[parts.size() - 2], table.schema);
    if (is_in_schema && (table.name.empty() || equal_ignoring_case(parts.back(), table.name)))
      names.insert(name);
  }
  if (names.contains(table.text())) return {table.text()};
  if (!names.empty() || table.name.empty()) return names;
  for (const params::MapSpec& map : group.maps) {
    const auto& parts = map.source.parts;
    names.insert(parts.size() == 3 && parts[0].text != "*" ? parts[0].text + "." + table.text()
                                                           : table.text());
  }
  return names;
}

// A truncate or a drop of the wrong table would be worse than a stop.
trail::DdlEffect as_far_as_known(trail::DdlEffect effect, const std::string& source) {
  using Kind = trail::DdlEffect::Kind;
  const std::vector<std::string> parts = trail::name_parts({source});
  const bool is_exact = parts.size() == (effect.table.schema.empty() ? 1 : 2);
  if (is_exact || (effect.kind != Kind::Truncate && effect.kind != Kind::Drop)) return effect;
  return {
      effect.kind == Kind::Truncate ? Kind::TruncatePart : Kind::RemoveRows, effect.table,
      "a table of its name was emptied or dropped, in a container or schema that the trail does not name"};
}

}  // namespace

std::vector<DdlReach> reach_of(const trail::Ddl& ddl, const params::GroupSpec& group,
                               target::Target& target) {
  const std::vector<trail::DdlEffect> effects = trail::effects_of(ddl);
  if (effects.empty()) return {};
  const NameList bound = Bindings(target, group.name).sources();
  std::vector<DdlReach> reach;
  for (const trail::DdlEffect& effect : effects) {
    for (const std::string& source : source_names(effect.table, group, bound)) {
      std::map<TableName, uint64_t> maps_onto;
      for (const mapping::Match& match : mapping::matching_maps(group, trail::name_parts({source}))) {
        const TableSchema* table = target.describe(target.qualify(match.target));
        if (table == nullptr) continue;
        const uint64_t number = maps_onto[table->name]++;
        if (number == 0 || (group.allow_duplicate_maps && !match.map->managed_history))
          reach.push_back({as_far_as_known(effect, source), source, match.map, table, number});
      }
    }
  }
  return reach;
}

}  // namespace trailkeep::apply
