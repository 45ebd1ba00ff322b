#include "metrics.h"

#include <fmt/format.h>

#include <cmath>

#include "trailkeep/base/text.h"

namespace trailkeep::daemon {
namespace {

using mapping::Count;

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format(",{}=\"", name);
  for (const char byte : printable(value)) text.append(byte == '\\' || byte == '"' ? "\\" : "") += byte;
  return text + '"';
}

// What is not known is NaN, so that each series is there from the start and no alert takes it for a value.
template <typename Rep, typename Period>
double in_seconds(const std::optional<std::chrono::duration<Rep, Period>>& time) {
  return time ? std::chrono::duration<double>(*time).count() : NAN;
}

double in_seconds(const std::optional<Instant>& time) {
  return time ? in_seconds(std::optional(time->time_since_epoch())) : NAN;
}

class Exposition {
 public:
  explicit Exposition(const std::string& group) : group_(label("group", group).substr(1)) {}

  Exposition& family(std::string_view name, std::string_view help) {
    name_ = fmt::format("trailkeep_{}", name);
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                        name.ends_with("_total") ? "counter" : "gauge");
    return *this;
  }

  template <typename Number>
  void add(Number value, std::string_view labels = "") {
    text += fmt::format("{}{{{}{}}} {}\n", name_, group_, labels,
                        std::isnan(static_cast<double>(value)) ? "NaN" : fmt::to_string(value));
  }

  void add_counts(const mapping::Counts& counts, Count first, Count last, std::string_view name,
                  const std::string& labels = "") {
    for (auto i = static_cast<size_t>(first); i <= static_cast<size_t>(last); ++i)
      add(counts.values[i], labels + label(name, mapping::kCountNames[i]));
  }

  std::string text;

 private:
  std::string group_;
  std::string name_;
};

void add_gauges(Exposition& out, const operations::Status& status) {
  out.family("state", "1 for the state that the process is in.");
  for (size_t i = 0; i < static_cast<size_t>(operations::State::Stopped); ++i)
    out.add(static_cast<size_t>(status.state) == i ? 1 : 0, label("state", operations::kStateNames[i]));
  out.family("lag_seconds", "How far the target is behind the trail; 0 at its end.")
      .add(in_seconds(status.lag));
  out.family("checkpoint_lag_seconds", "From the source's commit to ours, at the last checkpoint.")
      .add(in_seconds(status.lag_at_checkpoint));
  out.family("backlog_bytes", "Bytes of the trail past the checkpoint.")
      .add(status.bytes_behind ? static_cast<double>(*status.bytes_behind) : NAN);
  out.family("retained_wal_bytes", "Bytes of its log that the source keeps for an extract's slot.")
      .add(status.retained_wal_bytes ? static_cast<double>(*status.retained_wal_bytes) : NAN);
  out.family("uncaptured_tables", "Tables that an extract is to capture, and cannot.")
      .add(status.program == "extract" ? status.warnings.size() : 0);
  out.family("transaction_records", "Records so far in a large transaction that is being applied.")
      .add(status.transaction_records);
  out.family("start_timestamp_seconds", "When the process started.").add(in_seconds(status.started_at));
  out.family("progress_timestamp_seconds", "When the work last moved, or found nothing to do.")
      .add(in_seconds(status.progress_at));
  out.family("checkpoint_timestamp_seconds", "When the checkpoint was written.")
      .add(in_seconds(status.checkpoint_at));
  out.family("source_commit_timestamp_seconds", "When the source committed the last transaction applied.")
      .add(in_seconds(status.commit_time));
  out.family("trail_growth_timestamp_seconds", "When the trail's newest file was last written.")
      .add(in_seconds(status.trail_written_at));
  out.family("oldest_needed_file_timestamp_seconds",
             "When the oldest trail file still needed was last written.")
      .add(in_seconds(status.oldest_file_written_at));
}

void add_counters(Exposition& out, const operations::Status& status) {
  const mapping::Counts& totals = status.totals;
  out.family("retries_total", "Temporary failures since the process started.").add(status.retries);
  out.family("transactions_total", "Source transactions read since the group began.")
      .add(totals[Count::Transactions]);
  out.family("changes_total", "Changes read since the group began.").add(totals[Count::Changes]);
  out.family("ddl_total", "DDL records read, and not applied.").add(totals[Count::Ddl]);
  out.family("passed_over_total", "Changes that met no map, by reason.")
      .add_counts(totals, Count::Unmapped, Count::Skipped, "reason");
  out.family("outcomes_total", "What became of changes, once for each map that they met.")
      .add_counts(totals, Count::Inserts, Count::ErrorsIgnored, "outcome");
  out.family("adjustments_total", "Collisions handled and values altered.")
      .add_counts(totals, Count::Collisions, Count::ReplacedCharacters, "kind");
  out.family("table_operations_total", "Changes applied to each table since the process started.");
  for (const operations::TableCounts& table : status.tables) {
    out.add_counts(table.total, Count::Inserts, Count::Truncates, "operation",
                   label("source", table.source) + label("target", table.target));
  }
}

}  // namespace

std::string to_metrics(const operations::Status& status) {
  Exposition out(status.group);
  add_gauges(out, status);
  add_counters(out, status);
  return std::move(out.text);
}

}  // namespace trailkeep::daemon
