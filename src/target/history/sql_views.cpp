#include "sql_views.h"

#include <fmt/core.h>

#include "state_dialect.h"
#include "versions_sql.h"

namespace trailkeep::target {

std::vector<View> SqlViews::define(const Target& target, const ViewedTable& table, const TableName& stem,
                                   ViewEdition edition) const {
  const ViewSource source{target, *this, table, edition};
  const TableName versions = with_suffix(stem, kVersions);
  return {{versions, "", versions_sql(source)},
          {with_suffix(stem, kCurrent), "", current_sql(source, target.quote(versions))}};
}

void SqlViews::build(Target& target, const ViewedTable& table, const TableName& stem,
                     Building building) const {
  std::vector<std::string> statements;
  if (building == Building::DropAndCreate) statements = drop_sql(target, stem);
  const char* verb = building == Building::Replace ? "CREATE OR REPLACE" : "CREATE";
  for (const View& view : define(target, table, stem, ViewEdition::Latest))
    statements.push_back(create_sql(target, verb, view, stem));
  target.run_ddl(statements);
}

void SqlViews::drop(Target& target, const TableName& stem) const { target.run_ddl(drop_sql(target, stem)); }

std::string SqlViews::create_sql(const Target& target, std::string_view verb, const View& view,
                                 const TableName& /*stem*/) const {
  return fmt::format("{} VIEW {} AS {}", verb, target.quote(view.name), view.text);
}

std::vector<std::string> SqlViews::drop_sql(const Target& target, const TableName& stem) const {
  return {"DROP VIEW IF EXISTS " + target.quote(with_suffix(stem, kCurrent)),
          "DROP VIEW IF EXISTS " + target.quote(with_suffix(stem, kVersions))};
}

std::string SqlViews::rebuild_advice(const Target& target, const std::string& stored_name) const {
  return fmt::format("UPDATE {} SET version = 0 WHERE table_name = {}",
                     target.own_table("history_views").text(), target.state_sql().literal(stored_name));
}

std::string SqlViews::failure_sql(const Target& target, std::string_view reason) const {
  return error_sql(target.state_sql().literal(fmt::format("use trailkeep asof, because {}", reason)));
}

}  // namespace trailkeep::target
