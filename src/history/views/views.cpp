#include "views.h"

#include <algorithm>

#include "seals/sha256.h"
#include "tables/citus.h"
#include "tables/sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "view_sql.h"

namespace trailkeep::history {
namespace {

using target::Dialect;

enum ViewsColumn { kViewsTable, kViewsSchema, kViewsStem, kViewsVersion };

// Tells views apart by all that they are built from. Never 0, which asks for a rebuild.
uint64_t version_of(const HistoryTable& table) {
  const std::string hash = sha256(fmt::format("{} {} {}", static_cast<int>(ViewEdition::Latest),
                                              table.definitions.back().version, table.name.text()));
  return std::stoull("1" + hash.substr(0, 14), nullptr, 16);
}

}  // namespace

Views::Views(target::Target& target, Catalog& catalog)
    : target_(target),
      catalog_(catalog),
      table_(target, {.name = "history_views",
                      .columns = {target::name_column("table_name"), target::text_column("view_schema"),
                                  target::text_column("view_stem"), target::integer_column("version")}}) {}

bool Views::are_current(const HistoryTable& table) {
  const std::vector<OwnedRow> rows = table_.read({Value::text(table.stored_name)});
  return !rows.empty() && target::count_in(rows[0][kViewsVersion]) == version_of(table);
}

std::optional<TableName> Views::table_behind(const TableName& view) {
  if (!to_lower(view.name).ends_with(kCurrent) && !to_lower(view.name).ends_with(kVersions))
    return std::nullopt;
  for (const OwnedRow& row : table_.read()) {
    const TableName table = catalog_.table_of(to_text(row[kViewsTable]));
    const TableName stem{table.schema, to_text(row[kViewsStem])};
    for (const std::string_view suffix : {kCurrent, kVersions}) {
      if (equal_ignoring_case(with_suffix(stem, suffix).text(), view.text())) return table;
    }
  }
  return std::nullopt;
}

std::optional<TableName> Views::stem_of(const TableName& table) {
  const std::vector<OwnedRow> rows = table_.read({Value::text(catalog_.stored_name(table))});
  if (rows.empty()) return std::nullopt;
  return TableName{table.schema, to_text(rows[0][kViewsStem])};
}

TableName Views::choose_stem(const TableName& table) {
  const bool is_taken = target_.describe(with_suffix(table, kCurrent)) != nullptr ||
                        target_.describe(with_suffix(table, kVersions)) != nullptr;
  TableName stem = name_beside(target_, table, kAsOfTime, is_taken);
  stem.name.resize(stem.name.size() - kAsOfTime.size());
  if (stem != table) {
    log::warn("the views of {} are named {} and so on, because the usual names {}", table.text(),
              with_suffix(stem, kCurrent).name, is_taken ? "are taken" : "would be too long");
  }
  return stem;
}

void Views::record(const TableName& table, const std::optional<TableName>& stem, uint64_t version) {
  table_.create_if_missing();
  const std::string name = catalog_.stored_name(table);
  target_.begin();
  target_.run(fmt::format("DELETE FROM {} WHERE table_name = ?", table_.quoted_name()),
              std::array{Value::text(name)});
  if (stem) {
    // The views lie beside their table, so view_schema is left empty.
    table_.insert(
        {Value::text(name), Value::text(""), Value::text(stem->name), target::count_value(version)});
  }
  target_.commit();
}

std::vector<std::string> Views::drop_sql(const TableName& stem) const {
  std::vector<std::string> statements;
  if (target_.dialect() == Dialect::PostgreSql) {
    statements.push_back(fmt::format("DROP FUNCTION IF EXISTS {}({}), {}({})",
                                     target_.quote(with_suffix(stem, kAsOfCsn)), kCsnArgument,
                                     target_.quote(with_suffix(stem, kAsOfTime)), kTimeArgument));
  }
  for (const std::string_view suffix : {kCurrent, kVersions})
    statements.push_back("DROP VIEW IF EXISTS " + target_.quote(with_suffix(stem, suffix)));
  return statements;
}

std::vector<std::string> Views::create_sql(const HistoryTable& table, const TableName& stem,
                                           bool replaces) const {
  const char* create = replaces ? "CREATE OR REPLACE" : "CREATE";
  std::vector<std::string> statements;
  for (const ViewSql& each : view_sql(target_, table, stem, is_distributed(target_, table.name))) {
    const std::string name = target_.quote(each.name);
    statements.push_back(
        each.argument.empty()
            ? fmt::format("{} VIEW {} AS {}", create, name, each.text)
            : fmt::format(
                  "{} FUNCTION {}({}) RETURNS SETOF {} LANGUAGE plpgsql STABLE STRICT SET jit = off AS {}",
                  create, name, each.argument, target_.quote(with_suffix(stem, kVersions)),
                  sql_literal(target_, each.text)));
  }
  return statements;
}

void Views::build(const HistoryTable& table) {
  for (const Definition::Column& column : table.definitions.back().columns) {
    if (std::ranges::count(kVersionColumns, column.name) == 0) continue;
    log::warn("{} has no views, because they have a column {} of their own; use `trailkeep asof`",
              table.name.text(), column.name);
    return drop(table.name);
  }
  const std::optional<TableName> ours = stem_of(table.name);
  const TableName stem = ours ? *ours : choose_stem(table.name);
  // Claimed first, because MySQL cannot roll a CREATE VIEW back.
  if (!ours) record(table.name, stem, 0);
  const Definition& latest = table.definitions.back();
  if (std::ranges::any_of(table.definitions,
                          [&](const Definition& each) { return each.key != latest.key; })) {
    log::warn(
        "the key of {} has changed: its views refuse queries that they cannot answer; use `trailkeep asof`",
        table.name.text());
  }
  std::string problem;
  const auto attempt = [&](const std::vector<std::string>& statements) {
    try {
      target_.run_ddl(statements);
      return true;
    } catch (const Error& error) {
      if (error.is_temporary()) throw;
      problem = error.what();
      return false;
    }
  };
  // To replace a view keeps its grants and whatever is built on it.
  bool is_built = ours && target_.dialect() != Dialect::Sqlite && attempt(create_sql(table, stem, true));
  if (!is_built) {
    std::vector<std::string> statements = ours ? drop_sql(stem) : std::vector<std::string>();
    for (std::string& statement : create_sql(table, stem, false)) statements.push_back(std::move(statement));
    is_built = attempt(statements);
  }
  if (is_built) return record(table.name, stem, version_of(table));
  log::warn("cannot build the views of {}, and will try again at the next start: {}", table.name.text(),
            problem);
  // On MySQL the first view may stand. Elsewhere the names must not be taken for ours.
  record(table.name, ours || target_.dialect() == Dialect::MySql ? std::optional(stem) : std::nullopt, 0);
}

void Views::drop(const TableName& table) {
  const std::optional<TableName> stem = stem_of(table);
  if (!stem) return;
  record(table, stem, 0);
  try {
    target_.run_ddl(drop_sql(*stem));
  } catch (const Error& error) {
    fail(error.code(), "cannot rebuild the views of {}; drop what you have built on them for now: {}",
         table.text(), error.what());
  }
  record(table, std::nullopt, 0);
}

}  // namespace trailkeep::history
