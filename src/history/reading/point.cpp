// From a CSN or a time to a _seq.

#include <algorithm>

#include "trailkeep/base/error.h"
#include "trailkeep/history/query.h"

namespace trailkeep::history {
namespace {

struct OrderedCsn {
  uint64_t seq;
  Csn csn;
};

// The first in this order, among the rows whose CSNs rise with _seq.
std::optional<OrderedCsn> first_ordered_csn(target::Target& target, const HistoryTable& table,
                                            const target::Condition& where, target::Order order) {
  using namespace field;
  const std::vector<OwnedRow> rows =
      select_rows(target, table.name,
                  {.fields = {kSeq, kCsn},
                   .where = where && kOp.is_none_of({"snapshot", "gap"}) && kCsn.is_not_null(),
                   .order = order,
                   .limit = 1});
  if (rows.empty()) return std::nullopt;
  return OrderedCsn{target::count_in(rows[0][0]), Csn(to_text(rows[0][1]))};
}

// Only a move lets the CSN fall.
void refuse_csn_passed_twice(Snapshot& snapshot, const HistoryTable& table, const Csn& csn,
                             std::span<const MoveAt> moves) {
  for (const auto& [event, last_seq] : moves) {
    using field::kSeq;
    const auto before = first_ordered_csn(snapshot.target, table, kSeq <= last_seq, kSeq.falling());
    const auto after = first_ordered_csn(snapshot.target, table, kSeq > last_seq, kSeq.rising());
    if (before && after && after->csn <= csn && csn < before->csn) {
      fail(errors::kHistoryNotCovered,
           "the CSN of {} fell from {} to {} at the `{}` of {}, so {} comes twice; use --time",
           table.name.text(), before->csn.text(), after->csn.text(), event.kind, to_iso(event.latest_time),
           csn.text());
    }
  }
}

// The rows up to this CSN come before all others, so this is a binary search for the first that is later.
uint64_t last_seq_at_csn(target::Target& target, const HistoryTable& table, const Csn& csn) {
  using field::kSeq;
  uint64_t low = 0;
  uint64_t high = highest(target, table.name, kSeq).value_or(0);
  uint64_t last_seq = high;
  while (low < high) {
    const uint64_t middle = low + (high - low + 1) / 2;
    const auto next = first_ordered_csn(target, table, kSeq.is_between(middle, high), kSeq.rising());
    if (next && next->csn <= csn) {
      low = next->seq;
      continue;
    }
    if (next) last_seq = next->seq - 1;
    high = middle - 1;
  }
  return last_seq;
}

// The state ends before the first row, in any table, that committed later. The seals narrow the search.
uint64_t last_seq_at_time(Snapshot& snapshot, Instant time) {
  target::Target& target = snapshot.target;
  using namespace seal_field;
  Chain chain(target, snapshot.group);
  const target::Condition has_later_rows = kKind == Value::text(kRowsEntry) && kLatestTime > time;
  const std::optional<Entry> first = chain.find_first(has_later_rows, kFirstSeq.rising());
  if (!first) return kEndOfHistory;
  uint64_t later = first->last_seq;
  for (const Entry& seal :
       chain.find({.where = has_later_rows && kFirstSeq < later, .order = kFirstSeq.rising()})) {
    if (seal.first_seq >= later) break;
    const auto table = std::ranges::find(snapshot.tables, seal.table, &HistoryTable::stored_name);
    if (table == snapshot.tables.end() ||
        (table->schema == nullptr && target.describe(table->name) == nullptr)) {
      fail(errors::kHistoryDamaged,
           "history table {} has been dropped, and it decides where that time falls; use --csn", seal.table);
    }
    const target::Condition is_later =
        field::kSeq.is_between(seal.first_seq, later) && field::kCommitTime > time;
    later = lowest(target, table->name, field::kSeq, is_later).value_or(later);
  }
  return later - 1;
}

}  // namespace

std::vector<MoveAt> read_moves(Snapshot& snapshot) {
  Chain chain(snapshot.target, snapshot.group);
  std::vector<MoveAt> moves;
  using namespace seal_field;
  for (Entry& event : chain.find({.where = kKind.is_one_of({"alter", "skip"}), .order = kNumber.rising()})) {
    const std::optional<Entry> last =
        chain.find_first(kKind == Value::text(kRowsEntry) && kNumber < event.number, kLastSeq.falling());
    moves.push_back({std::move(event), last ? last->last_seq : 0});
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

std::vector<Entry> skips_before(Snapshot& snapshot, const HistoryTable& table, uint64_t last_seq,
                                std::span<const MoveAt> moves) {
  std::vector<Entry> events;
  for (const MoveAt& at : moves) {
    const std::optional<Move> move = move_in(at.event);
    if (!move || move->to <= move->from) continue;
    const target::Condition is_between = field::kSeq > last_seq && field::kSeq <= at.last_seq;
    if (!has_row(snapshot.target, table.name, is_between)) events.push_back(at.event);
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
