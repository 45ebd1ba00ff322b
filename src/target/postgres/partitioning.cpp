// Partitions of a history table by commit time.

#include <fmt/core.h>

#include <array>

#include "history_parts.h"
#include "select_sql.h"

namespace trailkeep::target::postgres {
namespace {

// The default partition has no bounds.
constexpr const char* kPartitionBounds = R"(
  SELECT inhrelid::regclass::text, bounds[1]::timestamptz, bounds[2]::timestamptz
  FROM pg_inherits JOIN pg_class ON oid = inhrelid,
    regexp_match(pg_get_expr(relpartbound, oid), 'FROM \(''(.*)''\) TO \(''(.*)''\)') bounds
  WHERE inhparent = ?::regclass AND bounds IS NOT NULL)";

class PostgresPartitioning final : public Partitioning {
 public:
  bool is_partitioned(Target& target, const TableName& table) const override {
    return !rows_of_query(target, "SELECT 1 FROM pg_partitioned_table WHERE partrelid = ?::regclass",
                          std::array{Value::text(target.quote(table))})
                .empty();
  }

  std::vector<Bounds> bounds_of(Target& target, const TableName& table) const override {
    std::vector<Bounds> all;
    for (const Partition& partition : partitions_of(target, table)) all.push_back(partition.bounds);
    return all;
  }

  void add(Target& target, const TableName& table, const TableName& partition,
           const Bounds& bounds) const override {
    target.run_ddl(std::array{fmt::format("CREATE TABLE {} PARTITION OF {} FOR VALUES FROM ('{}') TO ('{}')",
                                          target.quote(partition), target.quote(table), to_iso(bounds.start),
                                          to_iso(bounds.end))});
  }

  void drop_up_to(Target& target, const TableName& table, uint64_t last_seq, Instant time) const override {
    for (const Partition& partition : partitions_of(target, table)) {
      if (partition.bounds.end > time) continue;
      // No late row may come between the look and the drop.
      target.run("LOCK " + target.quote(table));
      const std::string later =
          fmt::format("SELECT 1 FROM {} WHERE _seq > {} LIMIT 1", partition.quoted_name, last_seq);
      if (rows_of_query(target, later).empty()) target.run("DROP TABLE " + partition.quoted_name);
    }
  }

 private:
  struct Partition {
    std::string quoted_name;
    Bounds bounds;
  };

  static std::vector<Partition> partitions_of(Target& target, const TableName& table) {
    std::vector<Partition> partitions;
    for (const OwnedRow& row :
         rows_of_query(target, kPartitionBounds, std::array{Value::text(target.quote(table))})) {
      partitions.push_back(
          {to_text(row[0]), {to_instant(row[1].as_date_time()), to_instant(row[2].as_date_time())}});
    }
    return partitions;
  }
};

}  // namespace

const Partitioning& postgres_partitioning() {
  static const PostgresPartitioning kPartitioning;
  return kPartitioning;
}

}  // namespace trailkeep::target::postgres
