#include "trailkeep/history/prune.h"

#include <map>

#include "partitions.h"
#include "replay.h"
#include "row_maker.h"
#include "span.h"
#include "trailkeep/base/error.h"
#include "trailkeep/history/verify.h"
#include "views.h"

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
  Pruner(target::Target& target, const std::string& group, const std::string& key, const Point& point)
      : target_(target),
        point_(point),
        catalog_(target, group),
        chain_(target, group, key),
        baselines_(kBaselineMegabytes) {}

  // Nothing if the table has no row to lose.
  std::optional<PrunePlan> plan(Snapshot& snapshot, const HistoryTable& table) {
    const Pruning earlier = table.pruning.value_or(Pruning());
    PrunePlan plan{table, {table.name}};
    Pruning& pruning = plan.table.pruning.emplace(earlier);
    Replay replay(table, {.keeps_stamps = true});
    RecordReader reader(target_, table);
    uint64_t last_seq = 0;
    reader.visit(0, last_seq_at(snapshot, table, point_),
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
      append_sortable(place, target::count_in(row[table.slots.size() + Replay::kLastSeq]));
      baselines_.put(place, row);
      ++plan.counts.baseline_rows;
    });

    const std::string name = table.name.text();
    const std::vector<Entry> cut = chain_.find(
        fmt::format("kind = ? AND table_name = ? AND first_seq <= {0} AND last_seq > {0}", last_seq),
        {Value::text(kRowsEntry), Value::text(name)});
    pruning.resealed_seq = std::max({earlier.resealed_seq, last_seq, cut.empty() ? 0 : cut[0].last_seq});
    Span span;
    reader.visit(last_seq + 1, pruning.resealed_seq,
                 [&](const Record& record, const auto&) { span.add(record); });
    if (span.row_count() > 0) plan.remainder = span.close(kBaselineEntry, name);
    return plan;
  }

  void carry_out(PrunePlan& plan, Instant now) {
    HistoryTable& table = plan.table;
    Pruning& pruning = *table.pruning;
    catalog_.prunings.create_if_missing();
    target_.begin();
    const Instant* time = std::get_if<Instant>(&point_);
    drop_partitions(target_, table.name, pruning.last_seq,
                    time != nullptr ? std::min(*time, now) : pruning.latest_commit);
    target_.run(fmt::format("DELETE FROM {} WHERE _seq <= {}", target_.quote(table.name), pruning.last_seq));
    std::vector<Entry> entries = write_baseline(table);
    if (plan.remainder) entries.push_back(*plan.remainder);
    chain_.append([&](uint64_t first_number) {
      pruning.first_entry = first_number;
      std::vector<Entry> all = entries;
      Entry& last = all.emplace_back(pruning_entry(table.name.text(), pruning));
      last.row_count = plan.counts.removed_rows;
      last.latest_time = now;
      return all;
    });
    catalog_.write_pruning(table.name, pruning);
    target_.commit();
    // Its as-of functions know how far back they can answer.
    if (target_.dialect() == target::Dialect::PostgreSql) Views(target_).build(table);
  }

 private:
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
      const uint64_t seq = target::count_in(extras[Replay::kLastSeq]);
      const Definition& definition = table.definition_at(seq);
      values.clear();
      for (const Definition::Column& column : definition.columns) values.push_back(row[column.slot]);
      const Record record{seq,
                          Op::Snapshot,
                          false,
                          extras[Replay::kCsn],
                          extras[Replay::kTransactionId],
                          to_instant(extras[Replay::kCommitTime].as_date_time()),
                          values};
      RowMaker& maker =
          makers.try_emplace(&definition, no_policies_, definition.source, *table.schema, true).first->second;
      rows.push_back(maker.make(record, values, arena, counts));
      span.add(record);
      if (span.row_count() == Span::kMostRows)
        entries.push_back(span.close(kBaselineEntry, table.name.text()));
      if (arena.used_bytes() >= kBaselineBytesPerWrite) flush();
      return true;
    });
    flush();
    if (span.row_count() > 0) entries.push_back(span.close(kBaselineEntry, table.name.text()));
    return entries;
  }

  target::Target& target_;
  const Point& point_;
  Catalog catalog_;
  Chain chain_;
  Shelf baselines_;                // by table and _seq
  params::GroupSpec no_policies_;  // they were applied when the values were first written
};

}  // namespace

std::vector<PrunedTable> prune(target::Target& target, const params::GroupSpec& group, FileSystem& files,
                               const Point& point,
                               const std::function<void(const std::vector<PrunedTable>&)>& confirm) {
  if (!target.try_lock(group.name + " prune"))
    fail(ExitCode::Temporary, "group {} is being pruned already", group.name);
  const std::string key = seal_key_of(group, files);
  const std::vector<Witness> witnesses = read_witnesses(group, files);
  Pruner pruner(target, group.name, key, point);
  std::vector<PrunePlan> plans;
  std::vector<PrunedTable> pruned;
  {
    Snapshot snapshot(target, group.name);
    if (const Faults faults = verify(snapshot, key, witnesses).faults; faults.count > 0)
      fail(ExitCode::Data, "history does not verify, so none is pruned: {}", faults.first.front());
    for (const HistoryTable& table : snapshot.tables) {
      std::optional<PrunePlan> plan = table.definitions.empty() ? std::nullopt : pruner.plan(snapshot, table);
      if (!plan) continue;
      pruned.push_back(plan->counts);
      plans.push_back(std::move(*plan));
    }
  }
  if (!pruned.empty()) confirm(pruned);
  for (PrunePlan& plan : plans) pruner.carry_out(plan, real_clock().now());
  return pruned;
}

}  // namespace trailkeep::history
