#pragma once

#include <map>
#include <memory>

#include "trailkeep/history/catalog.h"
#include "trailkeep/target/cluster.h"

// History tables that Citus spreads over its workers (docs/scaling.md).
namespace trailkeep::history {

// Citus has no snapshot across nodes: a worker shows a commit later than the coordinator does, by up to a
// recovery's wait, and takes its snapshot later. But history only grows, except by pruning. So a reader keeps
// prunings out, lets the workers catch up with the coordinator's snapshot, and stops where its seals do.
class ClusterReading {
 public:
  // Outside a transaction, with the tables described. Null if the database has no Citus.
  static std::unique_ptr<ClusterReading> prepare(target::Target& target, const std::string& group,
                                                 const std::vector<HistoryTable>& tables);
  ClusterReading(target::Target& target, const target::Cluster& cluster, std::string group);
  ClusterReading(const ClusterReading&) = delete;
  ClusterReading& operator=(const ClusterReading&) = delete;
  // Outside a transaction.
  ~ClusterReading();

  // As the snapshot's first statements, so that its locks start no transaction on a worker.
  void hold_workers_back() { cluster_.hold_workers_back(target_); }
  // Once the snapshot is taken. Throws Error(Temporary) if a worker is down or stays behind.
  void set_horizons(std::vector<HistoryTable>& tables);

 private:
  target::Target& target_;
  const target::Cluster& cluster_;
  std::string group_;
  std::map<TableName, uint64_t> highest_seq_;  // from before the snapshot, so its seals must reach that far
};

}  // namespace trailkeep::history
