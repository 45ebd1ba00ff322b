#pragma once

#include "trailkeep/target/cluster.h"
#include "trailkeep/target/history_dialect.h"
#include "trailkeep/target/history_views.h"

// The parts of PostgreSQL's StateDialect that have files of their own.
namespace trailkeep::target::postgres {

const HistoryViews& postgres_views();
const Partitioning& postgres_partitioning();
const Cluster& citus_cluster();

std::string distribution_sql(const Target& target, const TableName& table, std::string_view shard_column);

}  // namespace trailkeep::target::postgres
