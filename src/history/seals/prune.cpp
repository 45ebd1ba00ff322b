#include "trailkeep/history/prune.h"

#include <map>

#include "pruning_heads.h"
#include "reading/gaps.h"
#include "reading/replay.h"
#include "span.h"
#include "tables/whole_values.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/cluster.h"
#include "views/views.h"
#include "writing/row_maker.h"

namespace trailkeep::history {
namespace {

constexpr int kBaselineMegabytes = 16;
constexpr size_t kBaselineBytesPerWrite = size_t{8} << 20;

struct PrunePlan {
  HistoryTable table;  // with the pruning that it is to have
  PrunedTable counts;
  // The rest of the seal that the point falls into.
  std::optional<Entry> remainder;
};

class Pruner {
 public:
  Pruner(target::Target& target, const Evidence& evidence, const Point& point)
      : target_(target),
        evidence_(evidence),
        point_(point),
        catalog_(target, evidence.group.name),
        chain_(target, evidence.group.name, evidence.key),
        baselines_(kBaselineMegabytes) {}

  void verify_first(Snapshot& snapshot) {
    const Verification result = verify(snapshot, evidence_);
    if (result.faults.count > 0)
      fail(errors::kHistoryDamaged, "history does not verify, so none is pruned: {}",
           result.faults.first.front());
    if (result.last_pruning.number > 0) heads_.push_back(result.last_pruning);
  }

  // Nothing if the table has no row to lose.
  std::optional<PrunePlan> plan(Snapshot& snapshot, const HistoryTable& table,
                                std::span<const MoveAt> moves) {
    const Pruning earlier = table.pruning.value_or(Pruning());
    PrunePlan plan{table, {table.name}};
    Pruning& pruning = plan.table.pruning.emplace(earlier);
    RowReplay replay(table, {.keeps_stamps = true});
    RecordReader reader(target_, table);
    uint64_t last_seq = 0;
    reader.visit(0, before_open_gap(target_, table, last_seq_at(snapshot, table, point_, moves)),
                 [&](const Record& record, const Definition& definition) {
                   replay.feed(record, definition);
                   ++plan.counts.removed_rows;
                   last_seq = record.seq;
                   pruning.latest_commit = std::max(pruning.latest_commit, record.commit_time);
                   if (record.op != Op::Snapshot && record.csn.has_view()) pruning.csn = record.csn.view();
                 });
    if (last_seq <= earlier.last_seq) return std::nullopt;
    pruning.last_seq = last_seq;
    replay.finish(table.definition_at(last_seq));
    replay.visit([&](std::span<const Value> row) {
      std::string place = prefix_of(table);
      append_sortable(place, target::count_in(row[table.slots.size() + RowReplay::kLastSeq]));
      baselines_.put(place, row);
      ++plan.counts.baseline_rows;
    });

    const std::string& name = table.stored_name;
    using namespace seal_field;
    const std::optional<Entry> cut =
        chain_.find_first(kKind == Value::text(kRowsEntry) && kTable == Value::text(name) &&
                          kFirstSeq <= last_seq && kLastSeq > last_seq);
    pruning.resealed_seq = std::max({earlier.resealed_seq, last_seq, cut ? cut->last_seq : 0});
    Span span;
    reader.visit(last_seq + 1, pruning.resealed_seq,
                 [&](const Record& record, const auto&) { span.add(record); });
    if (span.row_count() > 0) plan.remainder = span.close(kBaselineEntry, name);
    return plan;
  }

  // Returns the new head.
  Head carry_out(PrunePlan& plan, Instant now) {
    HistoryTable& table = plan.table;
    Pruning& pruning = *table.pruning;
    catalog_.prunings.create_if_missing();
    const target::HistoryDialect& dialect = history_dialect(target_);
    dialect.allow_deletes(target_, table.name);
    target_.begin();
    if (table.horizon) dialect.cluster()->begin_pruning(target_, evidence_.group.name, table.name);
    if (const target::Partitioning* partitioning = dialect.partitioning()) {
      const Instant* time = std::get_if<Instant>(&point_);
      partitioning->drop_up_to(target_, table.name, pruning.last_seq,
                               time != nullptr ? std::min(*time, now) : pruning.latest_commit);
    }
    delete_rows(target_, table.name, field::kSeq <= pruning.last_seq);
    std::vector<Entry> entries = write_baseline(table);
    if (plan.remainder) entries.push_back(*plan.remainder);
    chain_.append([&](uint64_t first_number) {
      pruning.first_entry = first_number;
      std::vector<Entry> all = entries;
      Entry& last = all.emplace_back(pruning_entry(table.stored_name, pruning));
      last.row_count = plan.counts.removed_rows;
      last.latest_time = now;
      return all;
    });
    catalog_.write_pruning(table);
    vouch_for_pruning();
    target_.commit();
    return heads_.back();
  }

  // They know how far back they can answer.
  void refresh_functions(const HistoryTable& table) {
    if (history_dialect(target_).views().has_functions()) Views(target_, catalog_).build(table);
  }

 private:
  void vouch_for_pruning() {
    const uint64_t known = heads_.empty() ? 0 : heads_.back().number;
    const std::vector<Entry> added = chain_.find(
        {.where = seal_field::kKind == Value::text(kPruningEntry) && seal_field::kNumber > known});
    if (added.size() != 1)
      fail(errors::kHistoryDamaged, "someone else has added a pruning to the seals meanwhile");
    heads_.push_back({added[0].number, added[0].link});
    if (!chain_.has_key()) add_pruning_heads(evidence_.group, evidence_.files, heads_);
  }

  static std::string prefix_of(const HistoryTable& table) { return table.name.text() + '\0'; }

  // Each row takes the place of its last change.
  std::vector<Entry> write_baseline(const HistoryTable& table) {
    std::vector<Entry> entries;
    std::map<const Definition*, RowMaker> makers;
    std::vector<Value> values;
    std::vector<RowWrite> rows;
    mapping::Counts counts;
    Arena arena;
    Span span;
    const auto flush = [&] {
      target_.write_set(rows);
      rows.clear();
      arena.clear();
    };
    baselines_.visit(prefix_of(table), [&](std::string_view /*place*/, std::span<const Value> row) {
      const std::span<const Value> extras = row.subspan(table.slots.size());
      const uint64_t seq = target::count_in(extras[RowReplay::kLastSeq]);
      const Definition& definition = table.definition_at(seq);
      values.clear();
      for (const Definition::Column& column : definition.columns) {
        // A number may date from a definition with another scale.
        const Value& value = row[column.slot];
        values.push_back(column.type.scale ? as_in_trail(value, column.type, arena) : value);
      }
      const Record record{seq,
                          Op::Snapshot,
                          false,
                          extras[RowReplay::kCsn],
                          extras[RowReplay::kTransactionId],
                          to_instant(extras[RowReplay::kCommitTime].as_date_time()),
                          values};
      RowMaker& maker = makers
                            .try_emplace(&definition, no_policies_, definition.source, *table.schema,
                                         RowMaker::Values::OfAnyDefinition)
                            .first->second;
      rows.push_back(maker.make(record, values, arena, counts));
      span.add(record);
      if (span.row_count() == Span::kMostRows)
        entries.push_back(span.close(kBaselineEntry, table.stored_name));
      if (arena.used_bytes() >= kBaselineBytesPerWrite) flush();
      return true;
    });
    flush();
    if (span.row_count() > 0) entries.push_back(span.close(kBaselineEntry, table.stored_name));
    return entries;
  }

  target::Target& target_;
  const Evidence& evidence_;
  const Point& point_;
  std::vector<Head> heads_;  // of the last pruning before ours, and of ours
  Catalog catalog_;
  Chain chain_;
  SpillMap baselines_;                // by table and _seq
  params::ReplicatSpec no_policies_;  // they were applied when the values were first written
};

}  // namespace

void prune(target::Target& target, const Evidence& evidence, const Point& point,
           const std::function<void(const std::vector<PrunedTable>&)>& confirm,
           const std::function<void(const PrunedTable&, const Head&)>& report) {
  const params::ReplicatSpec& group = evidence.group;
  if (!target.try_lock(group.name + " prune"))
    fail(errors::kGroupRunning, "group {} is being pruned already", group.name);
  for (const HistoryTable& table : Catalog(target, group.name).read())
    history_dialect(target).require_keeper(target, table.name);
  Pruner pruner(target, evidence, point);
  std::vector<PrunePlan> plans;
  std::vector<PrunedTable> pruned;
  {
    Snapshot snapshot(target, group.name);
    pruner.verify_first(snapshot);
    const std::vector<MoveAt> moves = read_moves(snapshot);
    for (const HistoryTable& table : snapshot.tables) {
      std::optional<PrunePlan> plan =
          table.definitions.empty() ? std::nullopt : pruner.plan(snapshot, table, moves);
      if (!plan) continue;
      pruned.push_back(plan->counts);
      plans.push_back(std::move(*plan));
    }
  }
  if (!pruned.empty()) confirm(pruned);
  size_t done = 0;
  try {
    for (PrunePlan& plan : plans) {
      report(plan.counts, pruner.carry_out(plan, real_clock().now()));
      ++done;
      pruner.refresh_functions(plan.table);
    }
  } catch (const Error& error) {
    fail(error.code(), "stopped after pruning {} of {} tables; run it again for the rest: {}", done,
         plans.size(), error.what());
  }
}

}  // namespace trailkeep::history
