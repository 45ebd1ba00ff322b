#include "gaps.h"

#include <algorithm>

#include "row_maker.h"
#include "sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/history/query.h"
#include "trailkeep/history/store.h"
#include "trailkeep/trail/defgen.h"

namespace trailkeep::history {
namespace {

// A gap's _txid is `after CSN: CAUSE`, with a CSN of fixed width. A snapshot with no gap before it shows that
// nothing is known after the table's last row.
constexpr const char* kGapsSql = R"(SELECT
    min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 7, 17) ELSE p._csn END) AS since_csn,
    min(CASE WHEN m._op = 'gap' THEN m._commit_time ELSE p._commit_time END) AS since_time,
    coalesce(min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 26) END), 'the table was loaded again') AS cause,
    min(CASE WHEN m._op = 'gap' THEN m._seq END) AS gap_seq, max(CASE WHEN m._op = 'load' THEN m._seq END) AS load_seq,
    max(CASE WHEN m._op = 'load' THEN m._csn END) AS load_csn,
    max(CASE WHEN m._op = 'load' THEN m._commit_time END) AS load_time, m.first_seq
  FROM (SELECT _seq, _op, _csn, _txid, _commit_time, {previous} AS previous,
      coalesce(max(CASE WHEN _op = 'load' THEN _seq END)
        OVER (ORDER BY _seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS first_seq
    FROM {table} h WHERE {marks} AND _op <> 'truncate') m LEFT JOIN {earlier} p ON p._seq = m.previous
  GROUP BY m.first_seq)";

enum GapColumn { kSinceCsn, kSinceTime, kCause, kGapSeq, kLoadSeq, kLoadCsn, kLoadTime };

std::vector<OwnedRow> read_gaps(target::Target& target, const HistoryTable& table) {
  return may_have_gaps(table) ? select_rows(target, gaps_sql(target, table)) : std::vector<OwnedRow>();
}

bool is_open_at(const OwnedRow& gap, const HistoryTable& table, uint64_t last_seq) {
  return gap[kLoadSeq].is_null() ||
         std::min(last_seq, table.horizon.value_or(last_seq)) < target::count_in(gap[kLoadSeq]);
}

// SQLite gives the result of an expression as text.
Instant instant_in(const Value& stored) {
  return to_instant(stored.has_view() ? parse_date_time(stored.view()).value() : stored.as_date_time());
}

std::string place_text(const Value& csn, const Value& time) {
  return fmt::format("CSN {} ({})", to_text(csn), to_iso(instant_in(time)));
}

}  // namespace

std::string marks_condition(const target::Target& target, const HistoryTable& table) {
  const std::vector<size_t>& key = table.definitions.back().key;
  return (key.empty() ? "" : target.quote(table.slots[key.front()]) + " IS NULL AND ") + std::string(kIsMark);
}

std::string gaps_sql(const target::Target& target, const HistoryTable& table) {
  const std::string name = target.quote(table.name);
  std::string previous =
      fmt::format("(SELECT e._seq FROM {} e WHERE e._seq < h._seq ORDER BY e._seq DESC LIMIT 1)", name);
  std::string earlier = name;
  // Citus cannot plan that. There a snapshot with no gap before it counts as the history's beginning.
  if (table.horizon) {
    previous = "0";
    earlier = "(SELECT NULL::bigint AS _seq, NULL::text AS _csn, NULL::timestamptz AS _commit_time)";
  }
  using fmt::arg;
  return fmt::format(fmt::runtime(kGapsSql), arg("table", name), arg("marks", marks_condition(target, table)),
                     arg("previous", previous), arg("earlier", earlier));
}

bool may_have_gaps(const HistoryTable& table) {
  return std::ranges::any_of(table.definitions,
                             [](const Definition& each) { return trail::is_from_our_extract(each.source); });
}

uint64_t before_open_gap(target::Target& target, const HistoryTable& table, uint64_t last_seq) {
  for (const OwnedRow& gap : read_gaps(target, table)) {
    if (!gap[kGapSeq].is_null() && is_open_at(gap, table, last_seq))
      last_seq = std::min(last_seq, target::count_in(gap[kGapSeq]) - 1);
  }
  return last_seq;
}

void require_known(target::Target& target, const HistoryTable& table, const Point& point, uint64_t last_seq) {
  for (const OwnedRow& gap : read_gaps(target, table)) {
    if (!is_open_at(gap, table, last_seq)) continue;
    const std::string end = gap[kLoadSeq].is_null() ? "" : place_text(gap[kLoadCsn], gap[kLoadTime]);
    if (gap[kSinceCsn].is_null())
      fail(ExitCode::Data, "{} begins with a snapshot: it can answer from {}", table.name.text(), end);
    const Csn* csn = std::get_if<Csn>(&point);
    if (csn != nullptr ? *csn <= Csn(to_text(gap[kSinceCsn]))
                       : std::get<Instant>(point) <= instant_in(gap[kSinceTime]))
      continue;
    fail(ExitCode::Data, "{} has a gap there, because {}: it can answer up to {}{}", table.name.text(),
         to_text(gap[kCause]), place_text(gap[kSinceCsn], gap[kSinceTime]),
         end.empty() ? "" : ", and again from " + end);
  }
}

// The source may no longer be able to describe the table, so the row goes under the latest definition.
void Store::record_gap(const TableName& name, const trail::Transaction& transaction) {
  Table& table = table_named(name.text());
  const TableSchema* schema = table.version > 0 ? target_.describe(name) : nullptr;
  if (schema == nullptr) return;
  const trail::TableDef recorded = trail::parse_definitions(table.definition, table.name).at(0);
  std::vector<Value> values(recorded.columns.size());
  const Record record{next_seq_,
                      Op::Gap,
                      false,
                      Value::text(transaction.csn.value().text()),
                      Value::text(transaction.id),
                      transaction.commit_time,
                      values};
  Arena arena;
  mapping::Counts counts;
  target_.write(RowMaker(params::GroupSpec(), recorded, *schema).make(record, values, arena, counts));
  add(table, record);
}

}  // namespace trailkeep::history
