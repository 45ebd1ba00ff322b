// Stands in for PostgreSQL and the decoder, and drives the extract's journal as they do.
#include <fmt/format.h>

#include <algorithm>

#include "capture/journal.h"
#include "model/comparison.h"
#include "simulation/disk_simulations.h"
#include "simulation/simulated_clock.h"
#include "trailkeep/trail/reader.h"
#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::test {
namespace {

using capture::Journal;
using capture::Lsn;
using Rows = std::vector<std::string>;

constexpr capture::TableId kTableId = 16400;
constexpr Lsn kSlotCreatedAt = 100;
constexpr size_t kMostStarts = 60;

struct LoggedTransaction {
  Lsn csn = 0;
  Rows rows;               // none if it is of other tables
  bool shows_gap = false;  // to whoever decodes it, and to nobody else
};

// What a trail has, checked against the source's log as it is read.
class TrailContent {
 public:
  explicit TrailContent(const std::vector<LoggedTransaction>& log) : log_(log), next_(log.begin()) {}

  void read(FileSystem& files, Lsn up_to) {
    trail::Reader reader(files, {.trail = kSimulatedTrail, .buffer_bytes = 4096});
    while (!has_all_up_to(up_to)) {
      const trail::Transaction* transaction = reader.next_transaction();
      if (transaction == nullptr) return;
      take(*transaction, reader);
    }
  }

  bool has_all_up_to(Lsn lsn) {
    while (next_ != log_.end() && next_->rows.empty()) ++next_;
    return lsn != UINT64_MAX && (next_ == log_.end() || next_->csn > lsn);
  }
  bool ends_in_gap() const { return needs_snapshot_ || needs_mark_; }

 private:
  void take(const trail::Transaction& transaction, trail::Reader& reader) {
    const Lsn csn = capture::parse_lsn(transaction.csn.value().text());
    Rows rows;
    while (const trail::Change* change = reader.next_change()) {
      if (change->kind == trail::Change::Kind::Gap) {
        needs_snapshot_ = true;
        needs_mark_ = false;
        return;
      }
      // Behind the text's own count.
      if (change->after) rows.emplace_back(trail::split_cells(*change->after).at(0).bytes.substr(2));
    }
    if (transaction.is_snapshot) return take_snapshot(csn, rows);
    if (next_ == log_.end() || csn != next_->csn || rows != next_->rows)
      throw Violation(fmt::format("the trail has CSN {} twice, altered, or in place of another", csn));
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    needs_mark_ |= (next_++)->shows_gap && !needs_snapshot_;
  }

  void take_snapshot(Lsn csn, const Rows& rows) {
    if (!std::exchange(needs_snapshot_, false) || needs_mark_)
      throw Violation(fmt::format("the snapshot at CSN {} follows no mark of a gap", csn));
    if (rows != rows_) throw Violation(fmt::format("the snapshot at CSN {} has other rows", csn));
  }

  const std::vector<LoggedTransaction>& log_;
  std::vector<LoggedTransaction>::const_iterator next_;
  Rows rows_;
  bool needs_snapshot_ = true;
  bool needs_mark_ = false;
};

class ExtractSimulation {
 public:
  ExtractSimulation(uint64_t seed, Mistake mistake)
      : mistake_(mistake), fate_(seed, kDiskFaults), disk_(fate_, mistake) {
    group_.name = "e";
    group_.trail = kSimulatedTrail;
    group_.state_dir = dice_.one_in(4) ? folder_of(kSimulatedTrail) : kSimulatedStateFolder;
    group_.file_bytes = dice_.one_of(std::array<uint64_t, 3>{700, 3'000, 1'000'000});
    table_.definition.columns = {trail::varchar_column("v", 0)};
    for (size_t count = dice_.from(5, 25); count > 0; --count) {
      LoggedTransaction transaction{end_ += dice_.from(1, 50)};
      for (size_t row = dice_.below(4); row > 0; --row)
        transaction.rows.push_back(fmt::format("{}/{}{:x<{}}", end_, row, "", dice_.below(400)));
      transaction.shows_gap = !transaction.rows.empty() && dice_.one_in(8);
      log_.push_back(std::move(transaction));
    }
  }

  SimulationResult run() {
    std::string violation;
    try {
      for (size_t starts = 0; !start(); ++starts) {
        if (starts == kMostStarts) throw Violation("the extract does not reach the end");
      }
      check_whole_trail();
    } catch (const std::exception& error) {
      violation = error.what();
    }
    return {violation, fmt::format("{}", fmt::join(fate_.events(), "\n")), fate_.counts(), comparisons_};
  }

 private:
  // True once the source has been told of its log's end.
  bool start() try {
    disk_.start_process();
    Journal journal(group_, capture::read_state(group_, disk_).value_or(capture::State()), worker_, slot_);
    if (slot_ > journal.state.lsn) throw Violation("the slot has been read past the trail's end");
    journal.note_read_up_to(kSlotCreatedAt);
    if (!journal.state.tables.contains(kTableId)) copy_table(journal);
    const Lsn skip_up_to = mistake_ == Mistake::RepeatsNotSkipped ? slot_ : journal.state.lsn;
    for (const LoggedTransaction& transaction : log_) {
      if (transaction.csn <= skip_up_to) continue;
      decode(journal, transaction);
      clock_.advance(std::chrono::milliseconds(dice_.below(700)));
      if (dice_.one_in(2)) journal.flush();
      if (dice_.one_in(4)) confirm(journal);
      if (!journal.state.gaps.empty() && dice_.one_in(3)) copy_table(journal);
    }
    if (!journal.state.gaps.empty()) copy_table(journal);
    journal.make_durable();
    confirm(journal);
    return true;
  } catch (const Killed&) {
    return false;
  } catch (const Error& error) {
    if (!error.is_temporary()) throw Violation(fmt::format("the extract stopped: {}", error.what()));
    return false;
  }

  void add_rows(Journal& journal, const Rows& rows) {
    for (const std::string& row : rows) {
      if (fate_.strikes(Fault::PeerLost)) fail(errors::kSourceUnavailable, "the connection is lost");
      journal.add(table_, trail::NewChange::Layout::Insert, {}, std::array{Value::text(row)});
    }
  }

  void decode(Journal& journal, const LoggedTransaction& transaction) {
    journal.begin(transaction.csn, std::to_string(transaction.csn), clock_.now());
    if (transaction.shows_gap) journal.open_gap(kTableId, "a new label was renamed");
    add_rows(journal, transaction.rows);
    journal.commit();
  }

  void copy_table(Journal& journal) {
    journal.state.terms[kTableId];
    journal.state.shapes[kTableId];
    journal.make_durable();
    journal.begin_snapshot({journal.state.lsn, clock_.now()}, table_);
    for (const LoggedTransaction& transaction : log_) {
      if (transaction.csn <= journal.state.lsn) add_rows(journal, transaction.rows);
    }
    journal.commit();
    journal.take_up(kTableId, {"public", "t"});
    journal.make_durable();
  }

  // The stream also reports between two syncs.
  void confirm(Journal& journal) {
    if (!dice_.one_in(4)) journal.make_durable();
    slot_ = mistake_ == Mistake::ConfirmedBeforeDurable ? journal.state.lsn : journal.durable_lsn();
    fate_.note(fmt::format("the source is told of {}", slot_));
    ++comparisons_;
    MemoryFiles durable = disk_.durable_files();
    TrailContent content(log_);
    content.read(durable, slot_);
    if (!content.has_all_up_to(slot_)) throw Violation("the source was told of more than is durable");
    if (capture::read_state(group_, durable).value_or(capture::State()).lsn < slot_)
      throw Violation("the source was told of more than the durable state has");
  }

  void check_whole_trail() {
    MemoryFiles durable = disk_.durable_files();
    TrailContent content(log_);
    content.read(durable, UINT64_MAX);
    if (!content.has_all_up_to(end_)) throw Violation("the trail lacks a transaction");
    if (content.ends_in_gap()) throw Violation("a gap was forgotten");
  }

  Mistake mistake_;
  Fate fate_;
  Dice& dice_ = fate_.dice;
  SimulatedDisk disk_;
  SimulatedClock clock_;
  trail::WorkerControl worker_{{}, disk_, clock_};
  params::ExtractSpec group_;
  const params::TableSelection selection_{};
  capture::CapturedTable table_{kTableId, {"public", "t"}, selection_, {}};

  std::vector<LoggedTransaction> log_;
  Lsn end_ = kSlotCreatedAt;
  Lsn slot_ = 0;
  uint64_t comparisons_ = 0;
};

}  // namespace

SimulationResult simulate_extract(uint64_t seed, Mistake mistake) {
  return ExtractSimulation(seed, mistake).run();
}

}  // namespace trailkeep::test
