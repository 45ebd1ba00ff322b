#include "gaps_sql.h"

#include <algorithm>

#include "reading/gaps.h"
#include "tables/sql_text.h"

namespace trailkeep::history {
namespace {

// A row for each outage, and for the time before the first snapshot, whose since_csn is NULL. Our extract's
// CSNs have a fixed width, so they compare as text.
constexpr const char* kOutagesSql = R"(SELECT
    min(CASE WHEN m._op = 'gap' THEN {csn} ELSE p._csn END) AS since_csn,
    min(CASE WHEN m._op = 'gap' THEN m._commit_time ELSE p._commit_time END) AS since_time,
    coalesce(min(CASE WHEN m._op = 'gap' THEN {cause} END), 'the table was loaded again') AS cause,
    min(CASE WHEN m._op = 'gap' THEN m._seq END) AS gap_seq, max(CASE WHEN m._op = 'load' THEN m._seq END) AS load_seq,
    max(CASE WHEN m._op = 'load' THEN m._csn END) AS load_csn,
    max(CASE WHEN m._op = 'load' THEN m._commit_time END) AS load_time, m.first_seq
  FROM (SELECT _seq, _op, _csn, _txid, _commit_time, (SELECT e._seq FROM {table} e WHERE e._seq < h._seq ORDER BY e._seq DESC LIMIT 1) AS previous,
      coalesce(max(CASE WHEN _op = 'load' THEN _seq END)
        OVER (ORDER BY _seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS first_seq
    FROM {table} h WHERE {marks}) m LEFT JOIN {table} p ON p._seq = m.previous
  GROUP BY m.first_seq)";

// A version ends where a gap begins, and none begins inside one. Its _to_seq stays, for the as-of functions.
constexpr const char* kOutagesJoin = R"(
  LEFT JOIN ({}) g ON g.since_csn IS NOT NULL AND v.seq > g.first_seq AND (g.load_seq IS NULL OR v.seq < g.load_seq))";
constexpr const char* kEndAtOutage =
    "CASE WHEN g.since_csn IS NOT NULL AND (z._seq IS NULL OR z._csn > g.since_csn) THEN {} ELSE {} END";

// The first statement's gap `x` since the truncate or snapshot before each version.
constexpr const char* kStatementsJoin = R"(
  LEFT JOIN (SELECT era, min(_seq) AS seq FROM (
      SELECT _seq, _op, sum(CASE WHEN _op = 'gap' THEN 0 ELSE 1 END) OVER (ORDER BY _seq) AS era FROM {0} h WHERE {1}) m
    WHERE _op = 'gap' GROUP BY era) r ON r.era = v.era LEFT JOIN {0} x ON x._seq = r.seq)";
constexpr const char* kEndAtStatement = "CASE WHEN r.seq < coalesce(v.to_seq, r.seq + 1) THEN {} ELSE {} END";

bool may_have_outages(const HistoryTable& table) {
  return std::ranges::any_of(table.definitions,
                             [](const Definition& each) { return trail::is_from_our_extract(each.source); });
}

// The rows that start or end one. No source column is named, since PL/pgSQL may take it for a variable.
std::string outage_marks(const target::Target& target, const HistoryTable& table, ViewEdition edition) {
  return edition == ViewEdition::First ? marks_condition(target, table) + " AND _op <> 'truncate'"
                                       : "_op IN ('load', 'gap') AND _image = 'after'";
}

constexpr std::string_view kStatementMarks =
    "(_op IN ('truncate', 'load') OR _op = 'gap' AND _image = 'before')";

std::string outages_sql(const target::Target& target, const HistoryTable& table, ViewEdition edition) {
  // Release 0.1 kept both fields in _txid.
  const auto field = [&](std::string_view column, std::string_view in_release_0_1) {
    return edition == ViewEdition::First
               ? std::string(in_release_0_1)
               : fmt::format("CASE WHEN m._txid LIKE 'after %: %' THEN {} ELSE {} END", in_release_0_1,
                             column);
  };
  using fmt::arg;
  return fmt::format(fmt::runtime(kOutagesSql), arg("table", target.quote(table.name)),
                     arg("marks", outage_marks(target, table, edition)),
                     arg("csn", field("m._csn", "substr(m._txid, 7, 17)")),
                     arg("cause", field("m._txid", "substr(m._txid, 26)")));
}

}  // namespace

VersionsInGaps versions_in_gaps(const target::Target& target, const HistoryTable& table,
                                ViewEdition edition) {
  VersionsInGaps sql;
  if (edition != ViewEdition::First) {
    sql = {fmt::format(kStatementsJoin, target.quote(table.name), kStatementMarks),
           "(r.seq IS NULL OR v.seq < r.seq) AND ",
           fmt::format(kEndAtStatement, "x._commit_time", sql.valid_to),
           fmt::format(kEndAtStatement, "x._csn", sql.to_csn)};
  }
  if (!may_have_outages(table)) return sql;
  return {sql.joins + fmt::format(kOutagesJoin, outages_sql(target, table, edition)),
          sql.is_known + "(g.since_csn IS NULL OR h._csn <= g.since_csn) AND ",
          fmt::format(kEndAtOutage, "g.since_time", sql.valid_to),
          fmt::format(kEndAtOutage, "g.since_csn", sql.to_csn)};
}

std::string has_no_open_gap(const target::Target& target, const HistoryTable& table, ViewEdition edition) {
  const auto last_is_no_gap = [&](std::string_view marks) {
    return fmt::format(
        "coalesce((SELECT CASE WHEN h._op = 'gap' THEN {0} ELSE 0 END FROM {1} h WHERE h._seq = "
        "(SELECT max(_seq) FROM {1} WHERE {2})), 0) = 0 AND ",
        failure_sql(target, "the history ends in a gap"), target.quote(table.name), marks);
  };
  return (may_have_outages(table) ? last_is_no_gap(outage_marks(target, table, edition)) : "") +
         (edition == ViewEdition::First ? "" : last_is_no_gap(kStatementMarks));
}

std::string refuse_in_gap(const target::Target& target, const HistoryTable& table, ViewEdition edition,
                          std::string_view csn) {
  std::string sql;
  if (may_have_outages(table)) {
    sql = fmt::format(
        R"(
  FOR _gap IN SELECT * FROM ({}) _gaps WHERE load_seq IS NULL OR load_seq >= _cut LOOP
    IF _gap.since_csn IS NULL THEN RAISE 'the history begins later, with a snapshot'; END IF;
    IF {} THEN RAISE 'the history has a gap after CSN %, because %', _gap.since_csn, _gap.cause; END IF;
  END LOOP;)",
        outages_sql(target, table, edition),
        csn.empty() ? "$1 > _gap.since_time" : fmt::format("{} > {}", csn, csn_rank("_gap.since_csn")));
  }
  if (edition == ViewEdition::First) return sql;
  return sql + fmt::format(
                   R"(
  SELECT _op, _txid INTO _gap FROM {} WHERE {} AND (_cut IS NULL OR _seq < _cut){} ORDER BY _seq DESC LIMIT 1;
  IF _gap._op = 'gap' THEN RAISE 'the history has a gap there, because %', _gap._txid; END IF;)",
                   target.quote(table.name), kStatementMarks,
                   csn.empty() ? "" : fmt::format(" AND ({} > {}) IS NOT TRUE", csn_rank("_csn"), csn));
}

}  // namespace trailkeep::history
