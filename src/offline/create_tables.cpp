#include <algorithm>

#include "offline_context.h"
#include "trailkeep/apply/routing/source_definitions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/fit.h"
#include "trailkeep/mapping/proposal.h"
#include "trailkeep/offline/inspection.h"
#include "trailkeep/target/database_catalog.h"

namespace trailkeep::offline {
namespace {

// A name cannot end the comment.
std::string sql_comment(std::string_view text) { return "-- " + printable(text) + "\n"; }

std::string create_statements(target::Target& target, const TableSchema& table) {
  std::string sql;
  for (const TargetColumn& column : table.columns) {
    const ColumnType stored = target.storage_for(column.type);
    if (stored.family == ColumnType::Family::Text) continue;
    if (const std::string loss = mapping::possible_loss(column.type, stored); !loss.empty()) {
      sql += sql_comment(fmt::format("column {}: {}", column.name, loss));
    }
  }
  for (const std::string& statement : target.create_table_sql(table)) sql += statement + ";\n";
  return sql + "\n";
}

}  // namespace

std::string ddl_for_missing_tables(const params::ReplicatSpec& group, const apply::Services& services) {
  const std::vector<trail::TableDef> sources = apply::source_definitions(group, services.files);
  OfflineContext context(group, services, services.connect(apply::read_only_login_for(group)));
  target::Target& target = *context.target;
  std::string notes;
  std::map<TableName, TableSchema> missing;
  const auto column_case = target::tells_columns_apart_by_case(target) ? mapping::ColumnCase::Counts
                                                                       : mapping::ColumnCase::IsIgnored;
  const auto consider = [&](const apply::Binding& binding) {
    const TableName name = target.qualify({to_lower(binding.target.schema), to_lower(binding.target.name)});
    if (target.describe(target.qualify(binding.target)) != nullptr) return;
    apply::require_definition(binding);
    if (binding.map->managed_history) {
      notes += sql_comment(name.text() + " is managed history: `trailkeep run` creates it");
    } else {
      mapping::propose_columns(*binding.map, *binding.source, column_case,
                               missing.try_emplace(name, TableSchema{name}).first->second);
    }
  };
  for (const trail::TableDef& source : sources) {
    for (const apply::Route& route : context.router.routes_of(source)) {
      consider(route.main);
      if (route.for_exceptions) consider(*route.for_exceptions);
    }
  }
  std::string sql = notes;
  for (const auto& [name, table] : missing) sql += create_statements(target, table);
  return sql.empty() ? sql_comment("no table is missing") : sql;
}

}  // namespace trailkeep::offline
