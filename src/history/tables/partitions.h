#pragma once

#include <set>

#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/target/history_dialect.h"

namespace trailkeep::history {

// Makes partitions by commit time. A default partition takes baselines, and any row that has no other.
class Partitions {
 public:
  // For any period but None, the database must have partitioning.
  Partitions(target::Target& target, params::HistorySpec::Period period) : target_(target), period_(period) {}

  // Whether the tables in use have partitions for this time and for the period after it.
  bool reach(Instant commit_time) const;

  // For a new table. Nothing if it is not to be partitioned.
  std::optional<TableName> default_partition_of(const TableName& table) const;

  // These two work outside a transaction.
  // Takes a table into use, if it is partitioned.
  void watch(const TableName& table);
  void extend_to(Instant commit_time);

 private:
  const target::Partitioning& partitioning() const { return *history_dialect(target_).partitioning(); }
  Instant start_of_period(Instant time, int periods_later) const;
  void add(const TableName& table, Instant start);

  target::Target& target_;
  params::HistorySpec::Period period_;
  std::set<TableName> tables_;
  std::set<Instant> reached_;  // the starts of periods
};

}  // namespace trailkeep::history
