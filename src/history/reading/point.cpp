// From a CSN or a time to a _seq.

#include <algorithm>

#include "tables/sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/history/query.h"

namespace trailkeep::history {
namespace {

const std::string kHasOrderedCsn = std::string(kIsInCsnOrder) + " AND _csn IS NOT NULL";

// Only a move lets the CSN fall.
void refuse_csn_passed_twice(Snapshot& snapshot, const HistoryTable& table, const Csn& csn,
                             std::span<const MoveAt> moves) {
  for (const auto& [event, last_seq] : moves) {
    const auto nearest_csn = [&, seq = last_seq](std::string_view side, std::string_view order) {
      const std::vector<OwnedRow> rows = select_rows(
          snapshot.target, fmt::format("SELECT _csn FROM {} WHERE _seq {} {} AND {} ORDER BY _seq {} LIMIT 1",
                                       snapshot.target.quote(table.name), side, seq, kHasOrderedCsn, order));
      return rows.empty() ? std::nullopt : std::optional(Csn(to_text(rows[0][0])));
    };
    const std::optional<Csn> before = nearest_csn("<=", "DESC");
    const std::optional<Csn> after = nearest_csn(">", "ASC");
    if (before && after && *after <= csn && csn < *before) {
      fail(errors::kHistoryNotCovered,
           "the CSN of {} fell from {} to {} at the `{}` of {}, so {} comes twice; use --time",
           table.name.text(), before->text(), after->text(), event.kind, to_iso(event.latest_time),
           csn.text());
    }
  }
}

// The rows up to this CSN come before all others, so this is a binary search for the first that is later.
uint64_t last_seq_at_csn(target::Target& target, const HistoryTable& table, const Csn& csn) {
  const std::string name = target.quote(table.name);
  uint64_t low = 0;
  uint64_t high = target::count_in(select_rows(target, "SELECT coalesce(max(_seq), 0) FROM " + name)[0][0]);
  uint64_t last_seq = high;
  while (low < high) {
    const uint64_t middle = low + (high - low + 1) / 2;
    const std::vector<OwnedRow> next = select_rows(
        target,
        fmt::format("SELECT _seq, _csn FROM {} WHERE _seq BETWEEN {} AND {} AND {} ORDER BY _seq LIMIT 1",
                    name, middle, high, kHasOrderedCsn));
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
    const auto table = std::ranges::find(snapshot.tables, seal.table, &HistoryTable::stored_name);
    if (table == snapshot.tables.end() ||
        (table->schema == nullptr && target.describe(table->name) == nullptr)) {
      fail(errors::kHistoryDamaged,
           "history table {} has been dropped, and it decides where that time falls; use --csn", seal.table);
    }
    const std::string sql =
        fmt::format("SELECT _seq FROM {} WHERE _seq BETWEEN {} AND {} AND _commit_time > ?",
                    target.quote(table->name), seal.first_seq, later);
    target.run(sql, {&bound, 1}, [&](auto /*names*/, std::span<const Value> row) {
      later = std::min(later, target::count_in(row[0]));
      return true;
    });
  }
  return later - 1;
}

}  // namespace

std::vector<MoveAt> read_moves(Snapshot& snapshot) {
  Chain chain(snapshot.target, snapshot.group);
  std::vector<MoveAt> moves;
  for (Entry& event : chain.find("kind IN ('alter', 'skip') ORDER BY number")) {
    const std::vector<Entry> last =
        chain.find(fmt::format("kind = ? AND number < {} ORDER BY last_seq DESC LIMIT 1", event.number),
                   {Value::text(kRowsEntry)});
    moves.push_back({std::move(event), last.empty() ? 0 : last[0].last_seq});
  }
  return moves;
}

uint64_t last_seq_at(Snapshot& snapshot, const HistoryTable& table, const Point& point,
                     std::span<const MoveAt> moves) {
  const Csn* csn = std::get_if<Csn>(&point);
  if (csn == nullptr) return last_seq_at_time(snapshot, std::get<Instant>(point));
  refuse_csn_passed_twice(snapshot, table, *csn, moves);
  return last_seq_at_csn(snapshot.target, table, *csn);
}

std::vector<Entry> passings_over(Snapshot& snapshot, const HistoryTable& table, uint64_t last_seq,
                                 std::span<const MoveAt> moves) {
  std::vector<Entry> events;
  for (const MoveAt& at : moves) {
    const std::optional<Move> move = Move::parse(at.event.detail);
    if (!move || move->to <= move->from) continue;
    const std::string rows_between =
        fmt::format("SELECT 1 FROM {} WHERE _seq > {} AND _seq <= {} LIMIT 1",
                    snapshot.target.quote(table.name), std::min(last_seq, at.last_seq), at.last_seq);
    if (select_rows(snapshot.target, rows_between).empty()) events.push_back(at.event);
  }
  return events;
}

void require_unpruned(const Snapshot& snapshot, const HistoryTable& table, const Point& point) {
  if (const Csn* csn = std::get_if<Csn>(&point)) {
    if (table.pruning && !table.pruning->csn.empty() && *csn < Csn(table.pruning->csn))
      fail(errors::kHistoryNotCovered, "{} has been pruned: it can answer for CSN {} and later",
           table.name.text(), table.pruning->csn);
    return;
  }
  // Rows of any table may decide where a time falls.
  Instant earliest = Instant::min();
  for (const HistoryTable& each : snapshot.tables) {
    if (each.pruning) earliest = std::max(earliest, each.pruning->latest_commit);
  }
  if (std::get<Instant>(point) < earliest)
    fail(errors::kHistoryNotCovered, "history has been pruned: it can answer for {} and later",
         to_iso(earliest));
}

}  // namespace trailkeep::history
