#pragma once

#include <set>

#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/target/target.h"

namespace trailkeep::history {

// PostgreSQL's partitions by commit time. A default partition takes baselines, and any row that has no other.
class Partitions {
 public:
  Partitions(target::Target& target, params::HistorySpec::Period period) : target_(target), period_(period) {}

  bool are_wanted() const { return period_ != params::HistorySpec::Period::None; }
  // Whether the tables in use have partitions for this time and for the period after it.
  bool reach(Instant commit_time) const;

  std::vector<std::string> create_table_sql(const TableSchema& wanted);

  // These two work outside a transaction.
  // Takes a table into use, if it is partitioned.
  void watch(const TableName& table);
  void extend_to(Instant commit_time);

 private:
  Instant start_of_period(Instant time, int periods_later) const;
  void add(const TableName& table, Instant start);

  target::Target& target_;
  params::HistorySpec::Period period_;
  std::set<TableName> tables_;
  std::set<Instant> reached_;  // the starts of periods
};

// On PostgreSQL only.
bool is_partitioned(target::Target& target, const TableName& table);

// Inside a transaction: drops each partition that ends by `time` and has no row past `last_seq`.
void drop_partitions(target::Target& target, const TableName& table, uint64_t last_seq, Instant time);

}  // namespace trailkeep::history
