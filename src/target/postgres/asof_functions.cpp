#include "asof_functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "history/gaps_sql.h"
#include "state_dialect.h"

namespace trailkeep::target::postgres {
namespace {

constexpr std::string_view kRaisePruned = "RAISE 'the history up to that point has been pruned'";
// The rows whose CSNs rise with _seq.
constexpr std::string_view kIsInCsnOrderSql = "_op NOT IN ('snapshot', 'gap')";

// A number that orders CSNs as Csn does.
std::string csn_rank(std::string_view csn) {
  return fmt::format(
      "(CASE WHEN {0} ~ '/' THEN {0}::pg_lsn - '0/0' WHEN {0} ~ ':' THEN split_part({0}, ':', 1)::numeric * "
      "1e20 + split_part({0}, ':', 2)::numeric ELSE {0}::numeric END)",
      csn);
}

// Raises an error inside a gap, once _cut is set. `csn` is the rank of the CSN that is asked for, or empty if
// $1 is a time.
std::string refuse_in_gap(const ViewSource& source, std::string_view csn) {
  std::string sql;
  if (source.table.may_have_outages) {
    sql = fmt::format(
        R"(
  FOR _gap IN SELECT * FROM ({}) _gaps WHERE load_seq IS NULL OR load_seq >= _cut LOOP
    IF _gap.since_csn IS NULL THEN RAISE 'the history begins later, with a snapshot'; END IF;
    IF {} THEN RAISE 'the history has a gap after CSN %, because %', _gap.since_csn, _gap.cause; END IF;
  END LOOP;)",
        outages_sql(source),
        csn.empty() ? "$1 > _gap.since_time" : fmt::format("{} > {}", csn, csn_rank("_gap.since_csn")));
  }
  if (source.edition == ViewEdition::First) return sql;
  return sql + fmt::format(
                   R"(
  SELECT _op, _txid INTO _gap FROM {} WHERE {} AND (_cut IS NULL OR _seq < _cut){} ORDER BY _seq DESC LIMIT 1;
  IF _gap._op = 'gap' THEN RAISE 'the history has a gap there, because %', _gap._txid; END IF;)",
                   source.target.quote(source.table.name), kStatementMarks,
                   csn.empty() ? "" : fmt::format(" AND ({} > {}) IS NOT TRUE", csn_rank("_csn"), csn));
}

// Each of these sets _cut to the first _seq that does not count, if there is one.
std::string cut_at_csn(const ViewSource& source) {
  const Target& target = source.target;
  const ViewedTable& table = source.table;
  const std::string csn = csn_rank("($1::text)");
  const std::string is_pruned =
      !table.pruned_csn.empty()
          ? csn + " < " + csn_rank("(" + target.state_sql().literal(table.pruned_csn) + "::text)")
          : "false";
  const std::string is_later = fmt::format("{} > {}", csn_rank("_csn"), csn);
  const std::string refuse_if_passed_twice =
      fmt::format(R"(
  IF EXISTS (SELECT FROM {} WHERE _seq > _cut AND {} AND NOT {}) THEN
    RAISE 'the CSN has fallen, and history passed that one twice; ask by time';
  END IF;)",
                  target.quote(table.name), kIsInCsnOrderSql, is_later);
  return fmt::format(R"(
  IF {} THEN {}; END IF;
  SELECT min(_seq) INTO _cut FROM {} WHERE {} AND {};{}{})",
                     is_pruned, kRaisePruned, target.quote(table.name), kIsInCsnOrderSql, is_later,
                     source.edition == ViewEdition::First ? "" : refuse_if_passed_twice,
                     refuse_in_gap(source, csn));
}

// As in history/reading/point.cpp. The tables that the group will have are not known yet, so they are looked
// up each time.
std::string cut_at_time(const ViewSource& source) {
  const Target& target = source.target;
  const ViewedTable& table = source.table;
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
                     arg("prunings_text", target.state_sql().literal(prunings)), arg("raise", kRaisePruned),
                     arg("gaps", refuse_in_gap(source, "")),
                     arg("table", target.state_sql().literal(table.stored_name)));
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

}  // namespace

std::string asof_csn_body(const ViewSource& source, std::string_view versions_view) {
  return as_of_body(versions_view, source.table.is_distributed ? "" : cut_at_csn(source));
}

std::string asof_time_body(const ViewSource& source, std::string_view versions_view) {
  return as_of_body(versions_view, source.table.is_distributed ? "" : cut_at_time(source));
}

std::string refusing_versions_sql(const Target& target, const ViewedTable& table) {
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

}  // namespace trailkeep::target::postgres
