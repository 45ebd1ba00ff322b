// History tables that Citus spreads over its workers.

#include <fmt/core.h>

#include <array>

#include "history_parts.h"
#include "select_sql.h"
#include "state_dialect.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::target::postgres {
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

class Citus final : public Cluster {
 public:
  bool is_present(Target& target) const override {
    return !rows_of_query(target, "SELECT 1 FROM pg_catalog.pg_extension WHERE extname = 'citus'").empty();
  }

  void require_workers(Target& target) const override {
    if (!is_present(target)) {
      fail(errors::kServerUnsuitable,
           "distribute needs Citus in database {}: run CREATE EXTENSION citus on each node",
           target.facts().database);
    }
    if (rows_of_query(target, "SELECT 1 FROM pg_catalog.pg_dist_local_group WHERE groupid = 0").empty())
      fail(errors::kServerUnsuitable, "the target is a Citus worker; connect to the coordinator");
    if (rows_of_query(target,
                      "SELECT 1 FROM pg_catalog.pg_dist_node WHERE groupid <> 0 AND isactive AND "
                      "shouldhaveshards AND noderole = 'primary'")
            .empty()) {
      fail(errors::kServerUnsuitable,
           "distribute needs a worker, and Citus has none: add each with citus_add_node()");
    }
    for (const OwnedRow& silent :
         rows_of_query(target,
                       "SELECT nodename || ':' || nodeport FROM "
                       "pg_catalog.run_command_on_workers('SELECT 1') WHERE NOT success"))
      fail(errors::kTargetUnavailable, "Citus node {} does not answer", silent[0].view());
  }

  bool is_distributed(Target& target, const TableName& table) const override {
    return is_present(target) &&
           !rows_of_query(target,
                          "SELECT 1 FROM pg_catalog.pg_dist_partition WHERE logicalrelid = ?::regclass",
                          std::array{Value::text(target.quote(table))})
                .empty();
  }

  std::string distribution_advice(const Target& target, const TableName& table) const override {
    return fmt::format("SELECT create_distributed_table({}, '_seq')",
                       target.state_sql().literal(target.quote(table)));
  }

  void await_workers(Target& target) const override {
    for (int look = 1;; ++look) {
      const std::vector<OwnedRow> behind = rows_of_query(target, kWorkersBehind);
      if (behind.empty()) return;
      if (count_in(behind[0][1]) == 0)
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

  void begin_reading(Target& target, const std::string& group) const override {
    call_on_readers_lock(target, "pg_advisory_lock_shared", group);
  }

  void end_reading(Target& target, const std::string& group) const override {
    call_on_readers_lock(target, "pg_advisory_unlock_shared", group);
  }

  void hold_workers_back(Target& target) const override {
    target.run("SET LOCAL citus.enable_ddl_propagation = off");
    // Shards on the coordinator would be read in its own snapshot, which is too early for them too.
    target.run("SET LOCAL citus.enable_local_execution = off");
  }

  void begin_pruning(Target& target, const std::string& group, const TableName& table) const override {
    call_on_readers_lock(target, "pg_advisory_xact_lock", group);
    // Citus removes the shards of a dropped partition in an event trigger, which the replica role holds back.
    target.run(
        "SELECT pg_catalog.set_config('session_replication_role', 'origin', true) "
        "WHERE pg_catalog.current_setting('session_replication_role') = 'replica'");
    // This reaches the workers, and so makes the commit two-phase even if the table has one shard.
    target.run(fmt::format("LOCK {} IN ROW EXCLUSIVE MODE", target.quote(table)));
  }

 private:
  // Readers share this lock, and a pruning has it alone.
  static void call_on_readers_lock(Target& target, std::string_view function, const std::string& group) {
    target.run(
        fmt::format("SELECT pg_catalog.{}(pg_catalog.hashtextextended('trailkeep readers:' || ?::text, 0))",
                    function),
        std::array{Value::text(group)});
  }
};

}  // namespace

const Cluster& citus_cluster() {
  static const Citus kCitus;
  return kCitus;
}

std::string distribution_sql(const Target& target, const TableName& table, std::string_view shard_column) {
  const StateDialect& dialect = target.state_sql();
  return fmt::format("SELECT pg_catalog.create_distributed_table({}, {})",
                     dialect.literal(target.quote(table)), dialect.literal(shard_column));
}

}  // namespace trailkeep::target::postgres
