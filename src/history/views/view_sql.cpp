#include "view_sql.h"

#include <algorithm>

#include "gaps_sql.h"
#include "tables/sql_text.h"
#include "versions_sql.h"

namespace trailkeep::history {
namespace {

constexpr std::string_view kRaisePruned = "RAISE 'the history up to that point has been pruned'";

// Each of these sets _cut to the first _seq that does not count, if there is one.
std::string cut_at_csn(const target::Target& target, const HistoryTable& table, ViewEdition edition) {
  const std::string csn = csn_rank("($1::text)");
  const std::string is_pruned =
      table.pruning && !table.pruning->csn.empty()
          ? csn + " < " + csn_rank("(" + sql_literal(target, table.pruning->csn) + "::text)")
          : "false";
  const std::string is_later = fmt::format("{} > {}", csn_rank("_csn"), csn);
  const std::string refuse_if_passed_twice = fmt::format(R"(
  IF EXISTS (SELECT FROM {} WHERE _seq > _cut AND {} AND NOT {}) THEN
    RAISE 'the CSN has fallen, and history passed that one twice; ask by time';
  END IF;)",
                                                         target.quote(table.name), kIsInCsnOrder, is_later);
  return fmt::format(R"(
  IF {} THEN {}; END IF;
  SELECT min(_seq) INTO _cut FROM {} WHERE {} AND {};{}{})",
                     is_pruned, kRaisePruned, target.quote(table.name), kIsInCsnOrder, is_later,
                     edition == ViewEdition::First ? "" : refuse_if_passed_twice,
                     refuse_in_gap(target, table, edition, csn));
}

// As in point.cpp. The tables that the group will have are not known yet, so they are looked up each time.
std::string cut_at_time(const target::Target& target, const HistoryTable& table, ViewEdition edition) {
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
                     arg("gaps", refuse_in_gap(target, table, edition, "")),
                     arg("table", sql_literal(target, table.stored_name)));
}

std::string as_of_body(std::string_view versions, std::string_view find_cut) {
  return fmt::format(R"(#variable_conflict use_variable
DECLARE _cut bigint; _group text; _seal record; _gap record; _table regclass;
BEGIN{}
  _cut := coalesce(_cut, 9223372036854775807);
  RETURN QUERY SELECT * FROM {} WHERE _from_seq < _cut AND (_to_seq IS NULL OR _to_seq >= _cut);
END)",
                     find_cut, versions);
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

}  // namespace

std::vector<ViewSql> view_sql(const target::Target& target, const HistoryTable& table, const TableName& stem,
                              bool refuses, ViewEdition edition) {
  const std::string versions = target.quote(with_suffix(stem, kVersions));
  std::vector<ViewSql> all = {
      {with_suffix(stem, kVersions), "",
       refuses ? refusing_versions_sql(target, table) : versions_sql(target, table, edition)},
      {with_suffix(stem, kCurrent), "", current_sql(target, table, versions, edition)}};
  if (target.dialect() != target::Dialect::PostgreSql) return all;
  all.push_back({with_suffix(stem, kAsOfCsn), kCsnArgument,
                 as_of_body(versions, refuses ? "" : cut_at_csn(target, table, edition))});
  all.push_back({with_suffix(stem, kAsOfTime), kTimeArgument,
                 as_of_body(versions, refuses ? "" : cut_at_time(target, table, edition))});
  return all;
}

}  // namespace trailkeep::history
