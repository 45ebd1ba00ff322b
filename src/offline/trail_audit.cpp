#include "trailkeep/offline/trail_audit.h"

#include <algorithm>
#include <deque>

#include "trailkeep/apply/exceptions.h"
#include "trailkeep/apply/repeats.h"
#include "trailkeep/apply/routing/router.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/ddl.h"

namespace trailkeep::offline {
namespace {

using mapping::Count;

// A row of history, stored or made again.
struct AuditedRow {
  explicit AuditedRow(history::Record record)
      : seq(std::exchange(record.seq, 0)),
        op(record.op),
        csn(to_text(record.csn)),
        transaction_id(to_text(record.transaction_id)),
        commit_time(record.commit_time) {
    append_canonical(content, record);
  }

  bool is_of(const trail::Transaction& transaction) const {
    return commit_time == transaction.commit_time && transaction_id == transaction.id &&
           csn == (transaction.csn ? transaction.csn->text() : "");
  }
  bool is_before(const trail::Transaction& transaction) const {
    if (csn.empty() || !transaction.csn) return commit_time < transaction.commit_time;
    return Csn(csn) < *transaction.csn;
  }

  uint64_t seq;
  history::Op op;
  std::string csn;
  std::string transaction_id;
  Instant commit_time;
  std::string content;  // all but _seq
};

// A table's rows, a page at a time. Gaps are left out: they stand for no change, and only make history
// refuse.
class StoredRows {
 public:
  StoredRows(target::Target& target, const history::HistoryTable& its_table, size_t page_bytes)
      : table(its_table),
        reader_(target, table),
        page_bytes_(page_bytes),
        next_seq_(table.pruning ? table.pruning->last_seq + 1 : 0) {}

  const AuditedRow* peek() {
    if (page_.empty() && !is_at_end_) {
      size_t bytes = 0;
      using history::field::kSeq;
      reader_.visit(
          {.where = kSeq >= next_seq_ && history::is_not_gap(), .order = kSeq.rising(), .limit = page_rows_},
          [&](const history::Record& record, const auto& /*definition*/) {
            if (bytes < page_bytes_) bytes += page_.emplace_back(record).content.size() + sizeof(AuditedRow);
          });
      is_at_end_ = page_.empty();
      page_rows_ = bytes < page_bytes_ ? page_rows_ * 2 : page_.size();
      if (!is_at_end_) next_seq_ = page_.back().seq + 1;
    }
    return page_.empty() ? nullptr : &page_.front();
  }
  void pop() {
    page_.pop_front();
    has_begun = true;
  }

  const history::HistoryTable& table;
  bool has_begun = false;

 private:
  history::RecordReader reader_;
  size_t page_bytes_;
  size_t page_rows_ = 64;
  uint64_t next_seq_;
  std::deque<AuditedRow> page_;
  bool is_at_end_ = false;
};

class TrailAudit final : mapping::Output {
 public:
  TrailAudit(const params::ReplicatSpec& group, const apply::Services& services, history::Snapshot& snapshot,
             const apply::Checkpoint& checkpoint, history::Verification& verification)
      : checkpoint_(checkpoint),
        faults_(verification.faults),
        target_(snapshot.target),
        reader_(services.files, apply::reader_options_for(group, services.files)),
        environment_(apply::environment_for(group, services.clock, target_, &reader_)),
        store_(target_, group.name),
        router_(environment_, target_, store_, tallies_),
        unplaced_skips_(checkpoint.totals[Count::BeforeStart] + checkpoint.totals[Count::ErrorsIgnored]) {
    constexpr size_t kBytesOfAllPages = size_t{24} << 20;
    for (const history::HistoryTable& table : snapshot.tables) {
      if (table.schema == nullptr || table.definitions.empty()) continue;
      tables_.try_emplace(table.name, target_, table,
                          kBytesOfAllPages / std::max<size_t>(snapshot.tables.size(), 8));
    }
    for (const history::Entry& event : verification.events) {
      if (const auto move = move_in(event)) moves_.push_back(*move);
    }
    apply::ExceptionTable(target_, group.name).visit(0, std::nullopt, [&](const apply::Exception& exception) {
      discards_.emplace(exception.position, to_lower(exception.target.text()));
      return true;
    });
    store_.observe([this](const history::Record& record) { made_.emplace_back(record); });
  }

  std::map<std::string_view, uint64_t> run() {
    const Position end = checkpoint_.cursor.value_or(trail::Cursor()).position;
    apply::Checkpoint passed;
    while ((transaction_ = reader_.next_transaction()) != nullptr && transaction_->begin < end) {
      if (!first_) first_ = *transaction_;
      const apply::Disposition disposition = disposition_of(passed);
      while (const trail::Change* change = reader_.next_change()) account_for(*change, disposition);
      apply::advance(passed, *transaction_, disposition);
    }
    if (!reader_.found_a_file())
      fail(errors::kTrailMissing, "the trail has no file, such as {}", reader_.path_of(0));
    for (auto& [name, rows] : tables_) {
      while (rows.peek() != nullptr) pass_unmatched(rows);
    }
    return ends_;
  }

 private:
  Arena& arena() override { return arena_; }
  void write(const mapping::MappedRow& /*row*/) override {}
  const mapping::LookupRow& look_up(const params::Lookup& /*lookup*/,
                                    std::span<const Value> /*parameters*/) override {
    fail(errors::kBug, "managed history has no look-ups");
  }

  // Where the trail contradicts itself the group was stopped, and someone has moved it on.
  apply::Disposition disposition_of(apply::Checkpoint& passed) const {
    try {
      return apply::check_duplicate(passed, *transaction_);
    } catch (const Error&) {
      passed = {};
      return apply::Disposition::New;
    }
  }

  void account_for(const trail::Change& change, apply::Disposition disposition) {
    if (change.kind == trail::Change::Kind::Ddl || change.table == nullptr) {
      ++ends_[change.ddl != nullptr && pass_truncates_of(*change.ddl) ? "applied"
                                                                      : "skipped: DDL, or no table's"];
    } else if (change.is_mark()) {
      for (apply::Route& route : router_.routes_of(*change.table)) account_for_mark(change, route);
    } else if (disposition == apply::Disposition::Repeat) {
      ++ends_["skipped: repeated by the trail"];
    } else if (const std::span<apply::Route> routes = router_.routes_of(*change.table); routes.empty()) {
      ++ends_["skipped: no map takes it"];
    } else {
      for (apply::Route& route : routes) ++ends_[end_of(change, route)];
    }
  }

  // DDL that empties a table is in its history as a truncate. False if there is none.
  bool pass_truncates_of(const trail::Ddl& ddl) {
    const std::vector<trail::DdlEffect> effects = trail::effects_of(ddl);
    bool found = false;
    for (auto& [name, rows] : tables_) {
      const std::string source = trail::name_parts({rows.table.source}).back();
      if (std::ranges::none_of(effects, [&](const trail::DdlEffect& effect) {
            return effect.table.name.empty() || equal_ignoring_case(effect.table.name, source);
          }))
        continue;
      while (rows.peek() != nullptr && rows.peek()->is_before(*transaction_)) pass_unmatched(rows);
      const AuditedRow* row = rows.peek();
      if (row == nullptr || row->op != history::Op::Truncate || !row->is_of(*transaction_)) continue;
      rows.pop();
      found = true;
    }
    return found;
  }

  // A mark is no change, so it is not counted.
  void account_for_mark(const trail::Change& mark, apply::Route& route) {
    if (mark.kind == trail::Change::Kind::Load && route.main.map->managed_history &&
        tables_.contains(target_.qualify(route.main.target)))
      end_of(mark, route);
  }

  std::string_view end_of(const trail::Change& change, apply::Route& route) {
    const Position position = change.record.position;
    if (discards_.contains({position, route.tally->first.target})) return "discarded";
    if (!route.main.map->managed_history) return "not compared: it goes to a table of your own";
    const auto found = tables_.find(target_.qualify(route.main.target));
    StoredRows* rows = found == tables_.end() ? nullptr : &found->second;
    if (rows != nullptr && is_pruned(rows->table)) return "pruned";
    while (rows != nullptr && rows->peek() != nullptr && rows->peek()->is_before(*transaction_))
      pass_unmatched(*rows);
    store_.look_before(rows != nullptr && rows->peek() != nullptr ? rows->peek()->seq
                                                                  : history::kEndOfHistory);
    if (rows != nullptr && !map_again(change, route.main, rows->table)) return "filtered";

    const bool has_rows = rows != nullptr && rows->peek() != nullptr && rows->peek()->is_of(*transaction_);
    if (has_rows && !made_.empty()) return compare(*rows, position);
    if (route.predates(*transaction_)) return "skipped: before its table's instantiation";
    if (std::ranges::any_of(
            moves_, [&](const history::Move& move) { return move.from <= position && position < move.to; }))
      return "skipped: by alter or skip";
    if (unplaced_skips_ > 0) {
      --unplaced_skips_;
      return "skipped: before a start point, or its error was ignored";
    }
    if (rows == nullptr || (!rows->has_begun && !rows->table.pruning))
      return "skipped: before its table's history begins";
    faults_.add(fmt::format("{}: has no row for the change at {}", rows->table.name.text(), place(position)));
    return "missing";
  }

  bool is_pruned(const history::HistoryTable& table) const {
    if (!table.pruning) return false;
    if (!transaction_->csn || table.pruning->csn.empty())
      return transaction_->commit_time <= table.pruning->latest_commit;
    return *transaction_->csn <= Csn(table.pruning->csn);
  }

  // False if the map leaves the change out. One that cannot be mapped makes no row.
  bool map_again(const trail::Change& change, apply::Binding& binding, const history::HistoryTable& table) {
    made_.clear();
    arena_.clear();
    try {
      if (change.kind == trail::Change::Kind::Unsupported) return true;
      if (!binding.bound.plan)
        binding.bound = {store_.bind(environment_, *binding.map, *binding.source, *table.schema)};
      mapping::Counts counts;
      return binding.bound.plan->run({change, *transaction_}, *this, counts) == mapping::applied(change.kind);
    } catch (const Error& error) {
      if (error.category() != ErrorCategory::Data) throw;
      return true;
    }
  }

  std::string_view compare(StoredRows& rows, Position position) {
    std::string_view end = "applied";
    for (const AuditedRow& made : made_) {
      const AuditedRow* stored = rows.peek();
      const bool is_there = stored != nullptr && stored->is_of(*transaction_);
      if (!is_there || stored->content != made.content) {
        faults_.add(
            fmt::format("{}: {} the change at {}", rows.table.name.text(),
                        is_there ? fmt::format("_seq {} differs from", stored->seq) : "lacks a row for",
                        place(position)));
        end = "different";
      }
      if (is_there) rows.pop();
    }
    return end;
  }

  void pass_unmatched(StoredRows& rows) {
    const AuditedRow& row = *rows.peek();
    if (!first_ || row.is_before(*first_)) {
      ++ends_["not compared: a row older than the trail's files"];
    } else {
      faults_.add(fmt::format("{}: _seq {} is not in the trail", rows.table.name.text(), row.seq));
    }
    rows.pop();
  }

  std::string place(Position position) const {
    return fmt::format("{}, RBA {}", reader_.path_of(position.seqno), position.rba);
  }

  const apply::Checkpoint& checkpoint_;
  history::Faults& faults_;
  target::Target& target_;
  trail::Reader reader_;
  mapping::Environment environment_;
  history::Store store_;
  apply::Tallies tallies_;
  apply::Router router_;
  // The checkpoint counts these, but does not say where they were.
  uint64_t unplaced_skips_;
  std::map<TableName, StoredRows> tables_;
  std::vector<history::Move> moves_;
  std::set<std::pair<Position, std::string>> discards_;

  const trail::Transaction* transaction_ = nullptr;
  std::optional<trail::Transaction> first_;
  Arena arena_;
  std::vector<AuditedRow> made_;
  std::map<std::string_view, uint64_t> ends_;
};

}  // namespace

std::map<std::string_view, uint64_t> audit_against_trail(const params::ReplicatSpec& group,
                                                         const apply::Services& services,
                                                         history::Snapshot& snapshot,
                                                         const apply::Checkpoint& checkpoint,
                                                         history::Verification& verification) {
  return TrailAudit(group, services, snapshot, checkpoint, verification).run();
}

}  // namespace trailkeep::offline
