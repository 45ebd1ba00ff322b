#include "partitions.h"

#include <algorithm>

#include "sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"

namespace trailkeep::history {
namespace {

using Period = params::HistorySpec::Period;

// The default partition has no bounds.
constexpr const char* kPartitionBounds = R"(
  SELECT inhrelid::regclass::text, bounds[1]::timestamptz, bounds[2]::timestamptz
  FROM pg_inherits JOIN pg_class ON oid = inhrelid,
    regexp_match(pg_get_expr(relpartbound, oid), 'FROM \(''(.*)''\) TO \(''(.*)''\)') bounds
  WHERE inhparent = ?::regclass AND bounds IS NOT NULL)";

struct Partition {
  std::string quoted_name;
  Instant start;
  Instant end;
};

std::vector<Partition> partitions_of(target::Target& target, const TableName& table) {
  std::vector<Partition> partitions;
  for (const OwnedRow& row :
       select_rows(target, kPartitionBounds, std::array{Value::text(target.quote(table))})) {
    partitions.push_back(
        {to_text(row[0]), to_instant(row[1].as_date_time()), to_instant(row[2].as_date_time())});
  }
  return partitions;
}

}  // namespace

Instant Partitions::start_of_period(Instant time, int periods_later) const {
  using namespace std::chrono;
  const sys_days day = floor<days>(time);
  if (period_ == Period::Day) return day + days(periods_later);
  const year_month_day date(day);
  if (period_ == Period::Month) return sys_days((date.year() / date.month() + months(periods_later)) / 1);
  return sys_days((date.year() + years(periods_later)) / January / 1);
}

bool Partitions::reach(Instant commit_time) const {
  return tables_.empty() || reached_.contains(start_of_period(commit_time, 0));
}

std::vector<std::string> Partitions::create_table_sql(const TableSchema& wanted) {
  std::vector<std::string> statements = target_.create_table_sql(wanted);
  if (period_ == Period::None) return statements;
  statements.back() += " PARTITION BY RANGE (_commit_time)";
  statements.push_back(fmt::format("CREATE TABLE {} PARTITION OF {} DEFAULT",
                                   target_.quote(name_beside(target_, wanted.name, "_p_default")),
                                   target_.quote(wanted.name)));
  return statements;
}

void Partitions::watch(const TableName& table) {
  if (period_ == Period::None) return;
  if (!is_partitioned(target_, table)) {
    return log::warn("{} was made before history_partitions was set, and stays in one piece", table.text());
  }
  if (tables_.insert(table).second) reached_.clear();
}

void Partitions::extend_to(Instant commit_time) {
  if (reach(commit_time)) return;
  for (const TableName& table : tables_) {
    const std::vector<Partition> existing = partitions_of(target_, table);
    for (const int periods_later : {0, 1}) {
      const Instant start = start_of_period(commit_time, periods_later);
      const auto overlaps = [&](const Partition& other) {
        return other.start < start_of_period(start, 1) && other.end > start;
      };
      if (std::ranges::none_of(existing, overlaps)) add(table, start);
    }
  }
  reached_.insert(start_of_period(commit_time, 0));
}

void Partitions::add(const TableName& table, Instant start) {
  std::string date = to_iso(start).substr(0, period_ == Period::Day ? 10 : period_ == Period::Month ? 7 : 4);
  std::erase(date, '-');
  const TableName name = name_beside(target_, table, "_p" + date);
  try {
    target_.run_ddl(std::array{fmt::format("CREATE TABLE {} PARTITION OF {} FOR VALUES FROM ('{}') TO ('{}')",
                                           target_.quote(name), target_.quote(table), to_iso(start),
                                           to_iso(start_of_period(start, 1)))});
  } catch (const Error& error) {
    if (error.is_temporary()) throw;
    log::warn("cannot create {}, so its rows go to the default partition: {}", name.text(), error.what());
  }
}

bool is_partitioned(target::Target& target, const TableName& table) {
  return !select_rows(target, "SELECT 1 FROM pg_partitioned_table WHERE partrelid = ?::regclass",
                      std::array{Value::text(target.quote(table))})
              .empty();
}

void drop_partitions(target::Target& target, const TableName& table, uint64_t last_seq, Instant time) {
  if (target.dialect() != target::Dialect::PostgreSql) return;
  for (const Partition& partition : partitions_of(target, table)) {
    if (partition.end > time) continue;
    // No late row may come between the look and the drop.
    target.run("LOCK " + target.quote(table));
    const std::string later =
        fmt::format("SELECT 1 FROM {} WHERE _seq > {} LIMIT 1", partition.quoted_name, last_seq);
    if (select_rows(target, later).empty()) target.run("DROP TABLE " + partition.quoted_name);
  }
}

}  // namespace trailkeep::history
