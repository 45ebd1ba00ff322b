#include "outline.h"

#include <algorithm>

#include "trailkeep/mapping/fit.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/trail/column_meaning.h"
#include "trailkeep/value/names.h"

namespace trailkeep::mapping {
namespace {

std::vector<RowWrite::Kind> kinds_of_write(const params::MapSpec& map) {
  using Write = RowWrite::Kind;
  std::vector<Write> kinds = {Write::Insert};
  if (!only_inserts(map) || map.handle_collisions) kinds.push_back(Write::Update);
  if (map.insert_all_records) return kinds;
  if (map.get.deletes && !map.insert_deletes && !map.update_deletes) kinds.push_back(Write::Delete);
  if (map.get_truncates && !gathers_versions(map)) kinds.push_back(Write::Truncate);
  return kinds;
}

void warn_of_column(const Scope& scope, const ColumnSource& source, const TargetColumn& column,
                    std::vector<std::string>& warnings) {
  const bool needs_value = column.not_null && !column.has_default && !column.generated;
  if (!source.mapped() && needs_value) {
    warnings.push_back(
        fmt::format("column {} is NOT NULL and gets no value: an insert stops the group", column.name));
  }
  if (!source.column) return;
  const trail::ColumnDef& from = scope.source->columns[*source.column];
  if (needs_value && !from.key && gathers_versions(*scope.map)) {
    warnings.push_back(fmt::format(
        "column {} is NOT NULL: an update or delete that does not carry it stops the group", column.name));
  }
  const ColumnType type = trail::replica_type_of(from);
  if (const std::string loss = possible_loss(type, column.type, source.fitting.excess); !loss.empty()) {
    warnings.push_back(fmt::format("column {} is {}, from {}: {}", column.name, column.declared_type,
                                   to_string(type), loss));
  }
}

// A parameter file's COLMATCH is for all later maps, so a pair may well be meant for another table.
void check_matched_names(const Scope& scope, const ColumnMap& columns, const TableSchema& target,
                         PlanOutline& outline) {
  const bool has_idle_target = !std::ranges::all_of(columns.sources, &ColumnSource::mapped);
  for (const auto& [target_name, source_name] : scope.map->matching.names) {
    const auto to = find_by_name(target.columns, target_name);
    const auto from = find_by_name(scope.source->columns, source_name);
    if (to && from) continue;
    const bool looks_mistyped =
        to ? !columns.sources[*to].mapped() && !outline.unread.empty()
           : from && has_idle_target &&
                 std::ranges::count(outline.unread, scope.source->columns[*from].name) > 0;
    if (!looks_mistyped && scope.map->source.has_wildcard()) continue;
    (looks_mistyped ? outline.faults : outline.warnings)
        .push_back(fmt::format("colmatch pairs {} with {}, but {} has no column {}", target_name, source_name,
                               to ? scope.source->name : target.name.text(), to ? source_name : target_name));
  }
}

}  // namespace

PlanOutline outline_of(const Scope& scope, const ColumnMap& columns, const TableSchema& target) {
  PlanOutline outline{.writes = kinds_of_write(*scope.map), .has_unique_key = columns.key.unique};
  for (size_t i = 0; i < target.columns.size(); ++i) {
    const ColumnSource& source = columns.sources[i];
    if (source.mapped())
      (source.in_colmap ? outline.by_expression : outline.by_name).push_back(target.columns[i].name);
    warn_of_column(scope, source, target.columns[i], outline.warnings);
  }
  for (const uint16_t column : columns.key.columns) {
    const TargetColumn& part = target.columns[column];
    outline.key.push_back(part.name);
    if (!columns.key.unique || !part.loose_equality || part.type.family != ColumnType::Family::Text) continue;
    outline.faults.push_back(
        fmt::format("the collation of key column {} takes different text for equal, such as 'a' and 'A' or "
                    "'a ', so two source rows can collide; give it a binary collation that does not pad",
                    part.name));
  }
  if (!outline.key.empty() && !columns.key.unique) {
    outline.warnings.emplace_back(
        "no unique index backs the key: an update or delete may scan the table, and stops the group if it "
        "fits several rows that differ");
  }
  for (size_t i = 0; i < scope.source->columns.size(); ++i) {
    const trail::ColumnDef& column = scope.source->columns[i];
    if (is_excluded(*scope.map, *scope.source, column)) continue;
    if (!scope.reads_column[i] && !scope.reads_raw_column[i]) outline.unread.push_back(column.name);
    if (std::ranges::count(columns.sources, std::optional(i), &ColumnSource::column) == 0)
      outline.uncopied.push_back(column.name);
  }
  check_matched_names(scope, columns, target, outline);
  return outline;
}

}  // namespace trailkeep::mapping
