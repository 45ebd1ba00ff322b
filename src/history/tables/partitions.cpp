#include "partitions.h"

#include <algorithm>

#include "name_beside.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"

namespace trailkeep::history {
namespace {

using Period = params::HistorySpec::Period;

using Bounds = target::Partitioning::Bounds;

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

std::optional<TableName> Partitions::default_partition_of(const TableName& table) const {
  return period_ == Period::None ? std::nullopt : std::optional(name_beside(target_, table, "_p_default"));
}

void Partitions::watch(const TableName& table) {
  if (period_ == Period::None) return;
  if (!partitioning().is_partitioned(target_, table)) {
    return log::warn("{} was made before history_partitions was set, and stays in one piece", table.text());
  }
  if (tables_.insert(table).second) reached_.clear();
}

void Partitions::extend_to(Instant commit_time) {
  if (reach(commit_time)) return;
  for (const TableName& table : tables_) {
    const std::vector<Bounds> existing = partitioning().bounds_of(target_, table);
    for (const int periods_later : {0, 1}) {
      const Instant start = start_of_period(commit_time, periods_later);
      const auto overlaps = [&](const Bounds& other) {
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
    partitioning().add(target_, table, name, {start, start_of_period(start, 1)});
  } catch (const Error& error) {
    if (error.is_temporary()) throw;
    log::warn("cannot create {}, so its rows go to the default partition: {}", name.text(), error.what());
  }
}

}  // namespace trailkeep::history
