#include "views.h"

#include <algorithm>

#include "citus.h"
#include "gaps.h"
#include "sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "versions_sql.h"

namespace trailkeep::history {
namespace {

using target::Dialect;

constexpr std::string_view kCurrent = "_current";
constexpr std::string_view kVersions = "_versions";
constexpr std::string_view kAsOfCsn = "_asof_csn";
constexpr std::string_view kAsOfTime = "_asof_time";  // the longest

enum ViewsColumn { kViewsTable, kViewsSchema, kViewsStem, kViewsVersion };

TableName with_suffix(const TableName& stem, std::string_view suffix) {
  return {stem.schema, stem.name + std::string(suffix)};
}

// A number that orders CSNs as Csn does.
std::string csn_rank(std::string_view csn) {
  return fmt::format(
      "(CASE WHEN {0} ~ '/' THEN {0}::pg_lsn - '0/0' WHEN {0} ~ ':' THEN split_part({0}, ':', 1)::numeric * "
      "1e20 + split_part({0}, ':', 2)::numeric ELSE {0}::numeric END)",
      csn);
}

constexpr std::string_view kRaisePruned = "RAISE 'the history up to that point has been pruned'";

// Once _cut is set. `is_past` holds if the point lies past the gap's beginning.
std::string refuse_in_gap(const target::Target& target, const HistoryTable& table, std::string_view is_past) {
  if (!may_have_gaps(table)) return "";
  return fmt::format(R"(
  FOR _gap IN SELECT * FROM ({}) _gaps WHERE load_seq IS NULL OR load_seq >= _cut LOOP
    IF _gap.since_csn IS NULL THEN RAISE 'the history begins later, with a snapshot'; END IF;
    IF {} THEN RAISE 'the history has a gap after CSN %, because %', _gap.since_csn, _gap.cause; END IF;
  END LOOP;)",
                     gaps_sql(target, table), is_past);
}

// Each of these sets _cut to the first _seq that does not count, if there is one.
std::string cut_at_csn(const target::Target& target, const HistoryTable& table) {
  const std::string csn = csn_rank("($1::text)");
  const std::string is_pruned =
      table.pruning && !table.pruning->csn.empty()
          ? csn + " < " + csn_rank("(" + sql_literal(target, table.pruning->csn) + "::text)")
          : "false";
  const std::string is_later = fmt::format("{} > {}", csn_rank("_csn"), csn);
  return fmt::format(R"(
  IF {} THEN {}; END IF;
  SELECT min(_seq) INTO _cut FROM {} WHERE _op NOT IN ('snapshot', 'gap') AND {};{})",
                     is_pruned, kRaisePruned, target.quote(table.name), is_later,
                     refuse_in_gap(target, table, csn + " > " + csn_rank("_gap.since_csn")));
}

// As in point.cpp. The tables that the group will have are not known yet, so they are looked up each time.
std::string cut_at_time(const target::Target& target, const HistoryTable& table) {
  const std::string prunings = target.quote(target.own_table("history_prunings"));
  using fmt::arg;
  return fmt::format(R"(
  SELECT o.group_name INTO STRICT _group FROM {owners} o WHERE o.table_name = {table};
  IF to_regclass({prunings_text}) IS NOT NULL THEN
    IF EXISTS (SELECT FROM {prunings} p WHERE p.group_name = _group AND p.latest_commit > $1) THEN {raise}; END IF;
  END IF;
  FOR _seal IN SELECT s.table_name, s.first_seq, s.last_seq FROM {seals} s
      WHERE s.group_name = _group AND s.kind = 'rows' AND s.latest_time > $1 ORDER BY s.first_seq LOOP
    EXIT WHEN _seal.first_seq > _cut;
    SELECT c.oid INTO _table FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname || '.' || c.relname = _seal.table_name;
    IF _table IS NULL THEN RAISE 'history table % has been dropped', _seal.table_name; END IF;
    EXECUTE format('SELECT least(min(_seq), $2, $3) FROM %s WHERE _seq BETWEEN $1 AND $2 AND _commit_time > $4',
      _table) INTO _cut USING _seal.first_seq, _seal.last_seq, _cut, $1;
  END LOOP;{gaps})",
                     arg("owners", target.quote(target.own_table("history_tables"))),
                     arg("seals", target.quote(target.own_table("history_seals"))), arg("prunings", prunings),
                     arg("prunings_text", sql_literal(target, prunings)), arg("raise", kRaisePruned),
                     arg("gaps", refuse_in_gap(target, table, "$1 > _gap.since_time")),
                     arg("table", sql_literal(target, table.name.text())));
}

std::string as_of_function(const target::Target& target, const TableName& stem, std::string_view signature,
                           std::string_view find_cut) {
  const std::string versions = target.quote(with_suffix(stem, kVersions));
  const std::string body = fmt::format(R"(
DECLARE _cut bigint; _group text; _seal record; _gap record; _table regclass;
BEGIN{}
  _cut := coalesce(_cut, 9223372036854775807);
  RETURN QUERY SELECT * FROM {} WHERE _from_seq < _cut AND (_to_seq IS NULL OR _to_seq >= _cut);
END)",
                                       find_cut, versions);
  return fmt::format("FUNCTION {} RETURNS SETOF {} LANGUAGE plpgsql STABLE STRICT SET jit = off AS {}",
                     signature, versions, sql_literal(target, "#variable_conflict use_variable" + body));
}

// Citus cannot plan the real query. This has its columns, and fails with the reason whenever it is read.
std::string refusing_versions_sql(const target::Target& target, const HistoryTable& table) {
  std::string columns;
  for (size_t slot = 0; slot < table.slots.size(); ++slot) {
    const auto stored = std::ranges::find(table.schema->columns, table.slots[slot], &TargetColumn::name);
    if (stored != table.schema->columns.end())
      columns += fmt::format(", NULL::{} AS {}", stored->declared_type, target.quote(stored->name));
  }
  return fmt::format(R"(WITH _refusal AS MATERIALIZED (
  SELECT NULL::bigint AS _row, NULL::timestamptz AS _valid_from, NULL::timestamptz AS _valid_to, NULL::text AS _from_csn,
    NULL::text AS _to_csn, NULL::bigint AS _from_seq, NULL::bigint AS _to_seq, NULL::text AS _unknown{}
  WHERE CAST('use trailkeep asof, because the table is distributed' || substr(current_user, 1, 0) AS integer) = 0)
SELECT * FROM _refusal)",
                     columns);
}

std::string csn_signature(const target::Target& target, const TableName& stem) {
  return target.quote(with_suffix(stem, kAsOfCsn)) + "(anycompatible)";
}

std::string time_signature(const target::Target& target, const TableName& stem) {
  return target.quote(with_suffix(stem, kAsOfTime)) + "(timestamptz)";
}

}  // namespace

Views::Views(target::Target& target)
    : target_(target),
      table_(target, {.name = "history_views",
                      .columns = {target::name_column("table_name"), target::text_column("view_schema"),
                                  target::text_column("view_stem"), target::integer_column("version")}}) {}

bool Views::are_current(const HistoryTable& table) {
  const std::vector<OwnedRow> rows = table_.read({Value::text(table.name.text())});
  return !rows.empty() && target::count_in(rows[0][kViewsVersion]) == table.definitions.back().version;
}

std::optional<TableName> Views::table_behind(const TableName& view) {
  if (!to_lower(view.name).ends_with(kCurrent) && !to_lower(view.name).ends_with(kVersions))
    return std::nullopt;
  for (const OwnedRow& row : table_.read()) {
    const TableName stem{to_text(row[kViewsSchema]), to_text(row[kViewsStem])};
    for (const std::string_view suffix : {kCurrent, kVersions}) {
      if (!equal_ignoring_case(with_suffix(stem, suffix).text(), view.text())) continue;
      return TableName{stem.schema,
                       to_text(row[kViewsTable]).substr(TableName{stem.schema, ""}.text().size())};
    }
  }
  return std::nullopt;
}

std::optional<TableName> Views::stem_of(const TableName& table) {
  const std::vector<OwnedRow> rows = table_.read({Value::text(table.text())});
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
  const std::string name = table.text();
  target_.begin();
  target_.run(fmt::format("DELETE FROM {} WHERE table_name = ?", table_.quoted_name()),
              std::array{Value::text(name)});
  if (stem) {
    table_.insert({Value::text(name), Value::text(stem->schema), Value::text(stem->name),
                   target::count_value(version)});
  }
  target_.commit();
}

std::vector<std::string> Views::drop_sql(const TableName& stem) const {
  std::vector<std::string> statements;
  if (target_.dialect() == Dialect::PostgreSql) {
    statements.push_back(fmt::format("DROP FUNCTION IF EXISTS {}, {}", csn_signature(target_, stem),
                                     time_signature(target_, stem)));
  }
  for (const std::string_view suffix : {kCurrent, kVersions})
    statements.push_back("DROP VIEW IF EXISTS " + target_.quote(with_suffix(stem, suffix)));
  return statements;
}

std::vector<std::string> Views::create_sql(const HistoryTable& table, const TableName& stem,
                                           bool replaces) const {
  const std::string create = replaces ? "CREATE OR REPLACE " : "CREATE ";
  const std::string versions = target_.quote(with_suffix(stem, kVersions));
  const bool refuses = is_distributed(target_, table.name);
  std::vector<std::string> statements = {
      fmt::format("{}VIEW {} AS {}", create, versions,
                  refuses ? refusing_versions_sql(target_, table) : versions_sql(target_, table)),
      fmt::format("{}VIEW {} AS {}", create, target_.quote(with_suffix(stem, kCurrent)),
                  current_sql(target_, table, versions))};
  if (target_.dialect() != Dialect::PostgreSql) return statements;

  statements.push_back(create + as_of_function(target_, stem, csn_signature(target_, stem),
                                               refuses ? "" : cut_at_csn(target_, table)));
  statements.push_back(create + as_of_function(target_, stem, time_signature(target_, stem),
                                               refuses ? "" : cut_at_time(target_, table)));
  return statements;
}

void Views::build(const HistoryTable& table) {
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
      if (error.code() == ExitCode::Temporary) throw;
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
  if (is_built) return record(table.name, stem, table.definitions.back().version);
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
