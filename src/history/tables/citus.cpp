#include "citus.h"

#include <algorithm>

#include "sql_text.h"
#include "trailkeep/base/error.h"
#include "trailkeep/history/chain.h"
#include "trailkeep/history/layout.h"

namespace trailkeep::history {
namespace {

// A commit that is merely on its way takes milliseconds.
constexpr int kLooksAtWorkers = 20;
constexpr const char* kPauseBetweenLooks = "SELECT pg_catalog.pg_sleep(0.1)";

// pg_dist_transaction names each prepared transaction that the coordinator has committed, until a recovery
// has seen it finished. The workers are asked on connections of their own, outside our transaction.
constexpr const char* kWorkersBehind = R"(
  SELECT node, success::int FROM (
    SELECT nodename || ':' || nodeport, success, string_to_array(result, ' ') FROM pg_catalog.run_command_on_workers(
      'SELECT coalesce(string_agg(gid, '' ''), '''') FROM pg_catalog.pg_prepared_xacts')
    UNION ALL SELECT 'the coordinator', true, array_agg(gid) FROM pg_catalog.pg_prepared_xacts
  ) nodes (node, success, prepared)
  WHERE NOT success OR EXISTS (SELECT FROM pg_catalog.pg_dist_transaction WHERE gid = ANY (prepared)))";

bool has_citus(target::Target& target) {
  return target.dialect() == target::Dialect::PostgreSql &&
         !select_rows(target, "SELECT 1 FROM pg_catalog.pg_extension WHERE extname = 'citus'").empty();
}

// Readers share this lock, and a pruning has it alone.
void call_on_readers_lock(target::Target& target, std::string_view function, const std::string& group) {
  target.run(
      fmt::format("SELECT pg_catalog.{}(pg_catalog.hashtextextended('trailkeep readers:' || ?::text, 0))",
                  function),
      std::array{Value::text(group)});
}

void await_workers(target::Target& target) {
  for (int look = 1;; ++look) {
    const std::vector<OwnedRow> behind = select_rows(target, kWorkersBehind);
    if (behind.empty()) return;
    if (target::count_in(behind[0][1]) == 0)
      fail(errors::kTargetUnavailable, "Citus node {} does not answer", behind[0][0].view());
    if (look == kLooksAtWorkers) {
      fail(errors::kTargetUnavailable,
           "Citus node {} has yet to finish a committed transaction; try again after "
           "citus.recover_2pc_interval, or after SELECT recover_prepared_transactions()",
           behind[0][0].view());
    }
    target.run(kPauseBetweenLooks);
  }
}

}  // namespace

void require_cluster(target::Target& target) {
  if (target.dialect() != target::Dialect::PostgreSql)
    fail(errors::kServerUnsuitable, "distribute needs a PostgreSQL target with Citus");
  if (!has_citus(target)) {
    fail(errors::kServerUnsuitable,
         "distribute needs Citus in database {}: run CREATE EXTENSION citus on each node",
         target.facts().database);
  }
  if (select_rows(target, "SELECT 1 FROM pg_catalog.pg_dist_local_group WHERE groupid = 0").empty())
    fail(errors::kServerUnsuitable, "the target is a Citus worker; connect to the coordinator");
  if (select_rows(target,
                  "SELECT 1 FROM pg_catalog.pg_dist_node WHERE groupid <> 0 AND isactive AND "
                  "shouldhaveshards AND noderole = 'primary'")
          .empty()) {
    fail(errors::kServerUnsuitable,
         "distribute needs a worker, and Citus has none: add each with citus_add_node()");
  }
  for (const OwnedRow& silent :
       select_rows(target,
                   "SELECT nodename || ':' || nodeport FROM pg_catalog.run_command_on_workers('SELECT 1') "
                   "WHERE NOT success"))
    fail(errors::kTargetUnavailable, "Citus node {} does not answer", silent[0].view());
}

bool is_distributed(target::Target& target, const TableName& table) {
  return has_citus(target) &&
         !select_rows(target, "SELECT 1 FROM pg_catalog.pg_dist_partition WHERE logicalrelid = ?::regclass",
                      std::array{Value::text(target.quote(table))})
              .empty();
}

std::string distribution_sql(const target::Target& target, const TableName& table) {
  return fmt::format("SELECT pg_catalog.create_distributed_table({}, '{}')",
                     sql_literal(target, target.quote(table)), name_of(Own::ShardKey));
}

std::unique_ptr<ClusterReading> ClusterReading::prepare(target::Target& target, const std::string& group,
                                                        const std::vector<HistoryTable>& tables) {
  if (!has_citus(target)) return nullptr;
  auto reading = std::make_unique<ClusterReading>(target, group);
  for (const HistoryTable& table : tables) {
    if (table.schema == nullptr || !is_distributed(target, table.name)) continue;
    reading->highest_seq_[table.name] = target::count_in(
        select_rows(target, "SELECT greatest(max(_seq), 0) FROM " + target.quote(table.name))[0][0]);
  }
  return reading;
}

ClusterReading::ClusterReading(target::Target& target, std::string group)
    : target_(target), group_(std::move(group)) {
  call_on_readers_lock(target_, "pg_advisory_lock_shared", group_);
}

ClusterReading::~ClusterReading() {
  try {
    call_on_readers_lock(target_, "pg_advisory_unlock_shared", group_);
  } catch (const Error&) {
    // The connection is of no more use, and the lock goes with it.
  }
}

void ClusterReading::hold_workers_back() {
  target_.run("SET LOCAL citus.enable_ddl_propagation = off");
  // Shards on the coordinator would be read in its own snapshot, which is too early for them too.
  target_.run("SET LOCAL citus.enable_local_execution = off");
}

void ClusterReading::set_horizons(std::vector<HistoryTable>& tables) {
  Chain chain(target_, group_);
  for (HistoryTable& table : tables) {
    if (table.schema == nullptr || !is_distributed(target_, table.name)) continue;
    const std::vector<Entry> last = chain.find("kind = ? AND table_name = ? ORDER BY number DESC LIMIT 1",
                                               {Value::text(kRowsEntry), Value::text(table.stored_name)});
    table.horizon = std::max(highest_seq_[table.name], last.empty() ? 0 : last[0].last_seq);
  }
  if (std::ranges::any_of(tables, [](const HistoryTable& table) { return table.horizon.has_value(); }))
    await_workers(target_);
}

void await_commits(target::Target& target, std::span<const TableName> tables) {
  if (std::ranges::any_of(tables, [&](const TableName& table) { return is_distributed(target, table); }))
    await_workers(target);
}

void begin_distributed_pruning(target::Target& target, const std::string& group, const TableName& table) {
  call_on_readers_lock(target, "pg_advisory_xact_lock", group);
  // Citus removes the shards of a dropped partition in an event trigger, which the replica role holds back.
  target.run(
      "SELECT pg_catalog.set_config('session_replication_role', 'origin', true) "
      "WHERE pg_catalog.current_setting('session_replication_role') = 'replica'");
  // This reaches the workers, and so makes the commit two-phase even if the table has one shard.
  target.run(fmt::format("LOCK {} IN ROW EXCLUSIVE MODE", target.quote(table)));
}

}  // namespace trailkeep::history
