// From a CSN or a time to a _seq.

#include <algorithm>

#include "sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/history/chain.h"
#include "trailkeep/history/query.h"

namespace trailkeep::history {
namespace {

// CSNs rise with _seq, so this is a binary search for the first row that is later.
uint64_t last_seq_at_csn(target::Target& target, const HistoryTable& table, const Csn& csn) {
  const std::string name = target.quote(table.name);
  uint64_t low = 0;
  uint64_t high = target::count_in(select_rows(target, "SELECT coalesce(max(_seq), 0) FROM " + name)[0][0]);
  uint64_t last_seq = high;
  while (low < high) {
    const uint64_t middle = low + (high - low + 1) / 2;
    const std::vector<OwnedRow> next =
        select_rows(target, fmt::format("SELECT _seq, _csn FROM {} WHERE _seq BETWEEN {} AND {} AND "
                                        "_op NOT IN ('snapshot', 'gap') AND _csn IS NOT NULL "
                                        "ORDER BY _seq LIMIT 1",
                                        name, middle, high));
    if (!next.empty() && Csn(to_text(next[0][1])) <= csn) {
      low = target::count_in(next[0][0]);
      continue;
    }
    if (!next.empty()) last_seq = target::count_in(next[0][0]) - 1;
    high = middle - 1;
  }
  return last_seq;
}

// The state ends before the first row, in any table, that committed later. The seals narrow the search.
uint64_t last_seq_at_time(Snapshot& snapshot, Instant time) {
  target::Target& target = snapshot.target;
  const Value instant = target::instant_value(time);
  // SQLite compares times as text, which this must match.
  DateTime stated = to_date_time(time);
  stated.zone = DateTime::Zone::Stated;
  const Value bound = target.dialect() == target::Dialect::Sqlite ? Value::date_time(stated) : instant;
  Chain chain(target, snapshot.group);
  const auto seals_of_later_rows = [&](std::string_view rest) {
    return chain.find(fmt::format("kind = ? AND latest_time > ? {}", rest), {Value::text(kRowsEntry), bound});
  };
  const std::vector<Entry> first = seals_of_later_rows("ORDER BY first_seq LIMIT 1");
  if (first.empty()) return kEndOfHistory;
  uint64_t later = first[0].last_seq;
  for (const Entry& seal : seals_of_later_rows(fmt::format("AND first_seq < {} ORDER BY first_seq", later))) {
    if (seal.first_seq >= later) break;
    const auto found =
        std::ranges::find(snapshot.tables, seal.table, [](const auto& each) { return each.name.text(); });
    HistoryTable table{.name = found == snapshot.tables.end() ? TableName() : found->name};
    if (found == snapshot.tables.end() || !Catalog(target, snapshot.group).describe(table)) {
      fail(ExitCode::Data,
           "history table {} has been dropped, and it decides where that time falls; use --csn", seal.table);
    }
    const std::string sql =
        fmt::format("SELECT _seq FROM {} WHERE _seq BETWEEN {} AND {} AND _commit_time > ?",
                    target.quote(table.name), seal.first_seq, later);
    target.run(sql, {&bound, 1}, [&](auto /*names*/, std::span<const Value> row) {
      later = std::min(later, target::count_in(row[0]));
      return true;
    });
  }
  return later - 1;
}

}  // namespace

uint64_t last_seq_at(Snapshot& snapshot, const HistoryTable& table, const Point& point) {
  if (const Csn* csn = std::get_if<Csn>(&point)) return last_seq_at_csn(snapshot.target, table, *csn);
  return last_seq_at_time(snapshot, std::get<Instant>(point));
}

void require_unpruned(const Snapshot& snapshot, const HistoryTable& table, const Point& point) {
  if (const Csn* csn = std::get_if<Csn>(&point)) {
    if (table.pruning && !table.pruning->csn.empty() && *csn < Csn(table.pruning->csn))
      fail(ExitCode::Data, "{} has been pruned: it can answer for CSN {} and later", table.name.text(),
           table.pruning->csn);
    return;
  }
  // Rows of any table may decide where a time falls.
  Instant earliest = Instant::min();
  for (const HistoryTable& each : snapshot.tables) {
    if (each.pruning) earliest = std::max(earliest, each.pruning->latest_commit);
  }
  if (std::get<Instant>(point) < earliest)
    fail(ExitCode::Data, "history has been pruned: it can answer for {} and later", to_iso(earliest));
}

}  // namespace trailkeep::history
