#include "gaps_sql.h"

#include <fmt/core.h>

#include "state_dialect.h"

namespace trailkeep::target {
namespace {

// Our extract's CSNs have a fixed width, so they compare as text.
constexpr const char* kOutagesSql = R"(SELECT
    min(CASE WHEN m._op = 'gap' THEN {csn} ELSE p._csn END) AS since_csn,
    min(CASE WHEN m._op = 'gap' THEN m._commit_time ELSE p._commit_time END) AS since_time,
    coalesce(min(CASE WHEN m._op = 'gap' THEN {cause} END), 'the table was loaded again') AS cause,
    min(CASE WHEN m._op = 'gap' THEN m._seq END) AS gap_seq, max(CASE WHEN m._op = 'load' THEN m._seq END) AS load_seq,
    max(CASE WHEN m._op = 'load' THEN m._csn END) AS load_csn,
    max(CASE WHEN m._op = 'load' THEN m._commit_time END) AS load_time, m.first_seq
  FROM (SELECT _seq, _op, _csn, _txid, _commit_time, ({previous}) AS previous,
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

// The rows that start or end an outage. No source column is named, since PL/pgSQL may take it for a variable.
std::string outage_marks(const ViewSource& source) {
  if (source.edition != ViewEdition::First) return "_op IN ('load', 'gap') AND _image = 'after'";
  const std::vector<size_t>& key = source.table.definitions.back().key;
  return fmt::format(
      "{}{} AND _op <> 'truncate'",
      key.empty() ? "" : source.target.quote(source.table.slots[key.front()]) + " IS NULL AND ", kIsMarkSql);
}

}  // namespace

std::string outages_sql(const ViewSource& source) {
  // Format 1 kept both fields in _txid, and those rows are sealed.
  const auto field = [&](std::string_view column, std::string_view in_format_1) {
    return source.edition == ViewEdition::First
               ? std::string(in_format_1)
               : fmt::format("CASE WHEN m._txid LIKE 'after %: %' THEN {} ELSE {} END", in_format_1, column);
  };
  using fmt::arg;
  const std::string table = source.target.quote(source.table.name);
  const std::string earlier =
      fmt::format("SELECT e._seq FROM {} e WHERE e._seq < h._seq ORDER BY e._seq DESC", table);
  return fmt::format(fmt::runtime(kOutagesSql), arg("table", table),
                     arg("previous", source.target.state_sql().first_rows_sql(earlier, 1)),
                     arg("marks", outage_marks(source)),
                     arg("csn", field("m._csn", "substr(m._txid, 7, 17)")),
                     arg("cause", field("m._txid", "substr(m._txid, 26)")));
}

VersionsInGaps versions_in_gaps(const ViewSource& source) {
  VersionsInGaps sql;
  if (source.edition != ViewEdition::First) {
    sql = {fmt::format(kStatementsJoin, source.target.quote(source.table.name), kStatementMarks),
           "(r.seq IS NULL OR v.seq < r.seq) AND ",
           fmt::format(kEndAtStatement, "x._commit_time", sql.valid_to),
           fmt::format(kEndAtStatement, "x._csn", sql.to_csn)};
  }
  if (!source.table.may_have_outages) return sql;
  return {sql.joins + fmt::format(kOutagesJoin, outages_sql(source)),
          sql.is_known + "(g.since_csn IS NULL OR h._csn <= g.since_csn) AND ",
          fmt::format(kEndAtOutage, "g.since_time", sql.valid_to),
          fmt::format(kEndAtOutage, "g.since_csn", sql.to_csn)};
}

std::string has_no_open_gap(const ViewSource& source) {
  const auto last_is_no_gap = [&](std::string_view marks) {
    return fmt::format(
        "coalesce((SELECT CASE WHEN h._op = 'gap' THEN {0} ELSE 0 END FROM {1} h WHERE h._seq = "
        "(SELECT max(_seq) FROM {1} WHERE {2})), 0) = 0 AND ",
        source.dialect.failure_sql(source.target, "the history ends in a gap"),
        source.target.quote(source.table.name), marks);
  };
  return (source.table.may_have_outages ? last_is_no_gap(outage_marks(source)) : "") +
         (source.edition == ViewEdition::First ? "" : last_is_no_gap(kStatementMarks));
}

}  // namespace trailkeep::target
