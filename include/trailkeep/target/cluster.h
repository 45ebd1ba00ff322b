#pragma once

#include <string>

#include "trailkeep/target/target.h"

namespace trailkeep::target {

// History tables that a coordinator spreads over its workers (docs/scaling.md). It holds no state.
class Cluster {
 public:
  virtual ~Cluster() = default;

  // Whether this database is part of one.
  virtual bool is_present(Target& target) const = 0;
  // Throws unless the target is the coordinator of a cluster that has workers, all of which answer.
  virtual void require_workers(Target& target) const = 0;
  // By trailkeep or by hand.
  virtual bool is_distributed(Target& target, const TableName& table) const = 0;
  // What a user can run to distribute a history table that has rows.
  virtual std::string distribution_advice(const Target& target, const TableName& table) const = 0;
  // Waits until each worker shows what the coordinator has committed. Throws a temporary error if one is
  // down or stays behind.
  virtual void await_workers(Target& target) const = 0;

  // Outside a transaction. The group's prunings wait from the first call to the second.
  virtual void begin_reading(Target& target, const std::string& group) const = 0;
  virtual void end_reading(Target& target, const std::string& group) const = 0;
  // First in a snapshot, so that its locks start no transaction on a worker.
  virtual void hold_workers_back(Target& target) const = 0;
  // First in the transaction that prunes a distributed table. Waits for the group's readers.
  virtual void begin_pruning(Target& target, const std::string& group, const TableName& table) const = 0;
};

// False on a database that has no clusters.
bool is_distributed(Target& target, const TableName& table);

}  // namespace trailkeep::target
