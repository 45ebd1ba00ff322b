#include "source.h"

#include <algorithm>
#include <array>
#include <thread>

#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/text.h"

namespace trailkeep::capture {
namespace {

// An empty obstacle is none. A partitioned table needs a key because partitions that are added later inherit
// that, but no replica identity. Its partitions may log only that key, so a new one needs a new snapshot. Row
// security hides rows from a snapshot, but not from the log. From release 18 on, updates fail even under FULL
// if a column is not sent.
constexpr const char* kTablesSql = R"(
  SELECT c.oid, nspname, relname, relkind = 'p', published.prrelid IS NOT NULL, relispartition, CASE
    WHEN relpersistence <> 'p' THEN format('is unlogged; run: ALTER TABLE %s SET LOGGED', c.oid::regclass)
    WHEN relkind = 'p' AND (relreplident NOT IN ('d', 'f')
        OR NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate))
      THEN 'is partitioned, so its replica identity must be a primary key, or FULL beside one; add the key'
    WHEN relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisvalid AND indimmediate
        AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident))
      THEN format('has no replica identity, so publishing it would '
      'make its updates and deletes fail; add a primary key, or run: ALTER TABLE %s REPLICA IDENTITY FULL', c.oid::regclass)
    WHEN (relreplident <> 'f' OR relkind = 'p') AND EXISTS (
        SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
        WHERE indrelid = c.oid AND attgenerated NOT IN ({sent}) AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END)
      THEN 'has a generated column in its replica identity, and the source does not send those; give it another key'
        || CASE relkind WHEN 'p' THEN '' ELSE format(', or run: ALTER TABLE %s REPLICA IDENTITY FULL', c.oid::regclass) END
    WHEN {is_strict} AND EXISTS (SELECT FROM pg_attribute JOIN pg_class part ON part.oid = attrelid
        WHERE attgenerated NOT IN ({sent}) AND part.relreplident = 'f' AND attrelid IN ({tree}))
      THEN 'has a virtual column and REPLICA IDENTITY FULL, so publishing it would make its updates and deletes '
        'fail; let a primary key be its identity'
    WHEN NOT {cents} AND EXISTS (SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        WHERE attrelid = c.oid AND 'money'::regtype IN (t.oid, typelem, typbasetype))
      THEN 'has a money column, whose point would move, since lc_monetary does not give it two decimals; make it numeric'
    WHEN NOT pg_has_role(relowner, 'USAGE') AND (SELECT rolsuper FROM pg_roles WHERE oid = relowner)
      THEN format('can be published only by its owner, a superuser; give it another, as by: ALTER TABLE %s OWNER TO %I',
        c.oid::regclass, current_user)
    WHEN NOT pg_has_role(relowner, 'USAGE')
      THEN format('can be published only by its owner; run: GRANT %s TO %I', relowner::regrole, current_user)
    WHEN published.oid IS NULL AND NOT has_schema_privilege(n.oid, 'USAGE')
      THEN format('is in a schema that the user may not use; run: GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)
    WHEN published.oid IS NULL AND row_security_active(c.oid)
      THEN format('has row security, which would hide rows from its snapshot; run: ALTER ROLE %I BYPASSRLS', current_user)
    WHEN relkind = 'p' THEN (
      SELECT format('has partition %s, which is not a logged table with replica identity DEFAULT or FULL', part.oid::regclass)
      FROM pg_class part
      WHERE part.oid IN ({tree}) AND part.relkind <> 'p' AND (part.relkind <> 'r' OR part.relpersistence <> 'p' OR part.relreplident NOT IN ('d', 'f')) LIMIT 1)
    END,
    published.oid || '/' || publication.xmin::text, pk.oid, CASE WHEN relispartition THEN pg_partition_root(c.oid)::oid END,
    EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated IN ({sent})),
    CASE WHEN {has_no_encoding} THEN (SELECT string_agg(attname || ' ' || format_type(atttypid, NULL), ' ')
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) END
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_constraint pk ON conrelid = c.oid AND contype = 'p'
  LEFT JOIN pg_publication publication ON pubname = {name}
  LEFT JOIN pg_publication_rel published ON prrelid = c.oid AND prpubid = publication.oid
  WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND nspname !~ '^pg_'
    AND nspname NOT IN ('information_schema', 'trailkeep'){only})";

enum TablesField : uint8_t {
  kOid,
  kSchemaName,
  kTableName,
  kIsPartitioned,
  kIsPublished,
  kIsPartition,
  kObstacle,
  kMembership,
  kKeyId,
  kRootId,
  kHasColumns,
  kColumnNames
};

// A name in the setting may be in quotes, and its case does not count.
constexpr const char* kMayBeStandbySql = R"(
  SELECT names <> '' AND (strpos(names, '*') > 0 OR strpos(lower(replace(names, '"', '') COLLATE "C"),
    lower(replace(current_setting('application_name'), '"', '') COLLATE "C")) > 0)
  FROM current_setting('synchronous_standby_names') names)";

// Not pg_partition_tree, which waits for locks.
constexpr const char* kTreeSql = R"(
  WITH RECURSIVE tree (relid) AS (
    SELECT c.oid UNION ALL SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = relid WHERE c.relkind = 'p')
  SELECT relid FROM tree)";

// In this order, and before the catalog is read. DDL holds its lock until others can see its commit.
constexpr const char* kClockSql = R"(
  SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8, pg_current_wal_flush_lsn(), pg_current_wal_insert_lsn(),
    NOT EXISTS (SELECT FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND granted AND locktype IN ('relation', 'object')
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())))";

bool can_send_generated_columns(const Connection& sql) { return PQserverVersion(sql.handle()) >= 18'00'00; }

std::string publication_settings(const Connection& sql) {
  return fmt::format("publish = 'insert, update, delete, truncate', publish_via_partition_root{}",
                     can_send_generated_columns(sql) ? ", publish_generated_columns = stored" : "");
}

constexpr const char* kShortcomingsSql = R"(
  SELECT 'wal_level is not logical; run ALTER SYSTEM SET wal_level = logical, and restart the server'
    WHERE current_setting('wal_level') <> 'logical'
  UNION ALL SELECT name || ' must be at least 2; raise it, and restart the server' FROM pg_settings
    WHERE CASE WHEN name IN ('max_replication_slots', 'max_wal_senders') THEN setting::int < 2 END
  UNION ALL SELECT 'it is a standby; name the primary' WHERE pg_is_in_recovery()
  UNION ALL SELECT format('the user may not replicate; run: ALTER ROLE %I REPLICATION', rolname) FROM pg_roles
    WHERE rolname = current_user AND NOT rolsuper AND NOT rolreplication
      AND NOT EXISTS (SELECT FROM pg_roles r WHERE r.rolname = 'rds_replication' AND pg_has_role(r.oid, 'MEMBER'))
  UNION ALL SELECT format('the user may not create a publication; run: GRANT CREATE ON DATABASE %I TO %I',
      current_database(), current_user)
    WHERE NOT has_database_privilege(current_database(), 'CREATE')
      AND NOT EXISTS (SELECT FROM pg_publication WHERE pubname = {}))";

// A slot's name cannot have -, $ or #. A group with one gets another prefix, and a number for each sign.
std::string slot_name_of(const std::string& group) {
  constexpr std::string_view kSigns = "_-$#";
  constexpr size_t kLongestSlotName = 63;
  if (group.find_first_of(kSigns.substr(1)) == std::string::npos) return "trailkeep_" + group;
  std::string name = "trailkeepx_";
  for (const char byte : group) {
    const size_t sign = kSigns.find(byte);
    name += sign == std::string_view::npos ? std::string(1, byte) : fmt::format("_{}", sign);
  }
  if (name.size() > kLongestSlotName)
    fail(errors::kParameters, "slot name {} would be too long; give this group a shorter name", name);
  return name;
}

}  // namespace

std::string sent_columns(const Connection& sql) { return can_send_generated_columns(sql) ? "'', 's'" : "''"; }

std::string SourceTable::sql_name() const {
  return fmt::format("{}{}.{}", is_partitioned ? "" : "ONLY ", quoted_identifier(name.schema),
                     quoted_identifier(name.name));
}

Source::Source(const params::ExtractSpec& group, const trail::WorkerControl& worker)
    : sql(group, Connection::Kind::First, worker),
      name(slot_name_of(group.name)),
      exclusions(group.selected),
      group_(group),
      money_has_cents_(sql.value("SET LOCAL lc_monetary TO DEFAULT; SELECT scale(0::money::numeric)") ==
                       "2") {}

void Source::require_fitness() {
  std::string lacks;
  for (const Row& row : sql.query(fmt::format(kShortcomingsSql, sql.literal(name)))) lacks += "\n  " + row[0];
  if (!lacks.empty()) fail(errors::kSourceNotReady, "the source is not ready for capture:{}", lacks);
}

void Source::require_whole_publication() {
  if (!slot()) return;
  const std::vector<Row> rows = sql.query(
      "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot AND "
      "to_jsonb(p) ->> 'pubgencols' IS DISTINCT FROM 'n' FROM pg_publication p WHERE pubname = " +
      sql.literal(name));
  if (rows.empty()) {
    fail(errors::kSlotLost,
         "publication {} is gone, so the slot cannot be read\n"
         "  start afresh, with new snapshots:  trailkeep extract {} --remove",
         name, group_.arguments);
  }
  if (rows[0][0] == "t") return;
  fail(errors::kSourceNotReady,
       "publication {0} was altered, and leaves changes out; new snapshots follow once you run:\n"
       "  ALTER PUBLICATION {0} SET ({1})",
       name, publication_settings(sql));
}

Source::Tables Source::tables(std::optional<TableId> only) {
  using fmt::arg;
  const std::string query = fmt::format(
      fmt::runtime(kTablesSql), arg("name", sql.literal(name)), arg("tree", kTreeSql),
      arg("cents", money_has_cents_), arg("sent", sent_columns(sql)),
      arg("has_no_encoding", !sql.has_encoding()), arg("is_strict", can_send_generated_columns(sql)),
      arg("only", only ? fmt::format(" AND c.oid = {}", *only) : ""));
  Tables tables;
  std::set<TableId> existing;
  std::vector<const Row*> excluded_partitions;
  const std::vector<Row> rows = sql.query(query);
  for (const Row& row : rows) {
    const TableId id = table_id(row[kOid]);
    existing.insert(id);
    sort_into(tables, row);
    if (row[kIsPartition] == "t" &&
        exclusions.cover(id, {row[kSchemaName], row[kTableName]}, Exclusions::Kind::Partition))
      excluded_partitions.push_back(&row);
  }
  for (const Row& row : rows) {
    const bool is_of_uncaptured =
        row[kIsPartition] == "t" && !tables.selected.contains(table_id(row[kRootId]));
    if (is_of_uncaptured && !only) exclusions.note_partition(table_id(row[kOid]), table_id(row[kRootId]));
  }
  for (const Row* row : excluded_partitions) {
    const auto root = tables.selected.find(table_id((*row)[kRootId]));
    if (root == tables.selected.end()) continue;
    root->second.obstacle = fmt::format(
        "has the excluded partition {}.{}, whose rows cannot be left out; detach it, or change tableexclude",
        (*row)[kSchemaName], (*row)[kTableName]);
  }
  if (only) return tables;
  exclusions.keep_only(existing);
  for (Row& row : sql.query("SELECT nspname FROM pg_namespace")) tables.schemas.push_back(std::move(row[0]));
  return tables;
}

void Source::sort_into(Tables& tables, const Row& row) {
  const TableId id = table_id(row[kOid]);
  SourceTable table{{row[kSchemaName], row[kTableName]},
                    row[kIsPartitioned] == "t",
                    row[kIsPublished] == "t",
                    row[kObstacle],
                    {row[kMembership], row[kKeyId]}};
  if (!is_valid_utf8(table.name.text() + " " + row[kColumnNames]))
    table.obstacle = "has a name, or a column or type with a name, that is not UTF-8; rename it";
  const bool is_partition = row[kIsPartition] == "t";
  exclusions.note(id, table.name, is_partition ? Exclusions::Kind::Partition : Exclusions::Kind::Table);
  if (is_partition) {
    tables.partitions.push_back({table.name, table_id(row[kRootId])});
  } else if (group_.selected.selection_of(std::array{table.name.schema, table.name.name}) != nullptr) {
    if (exclusions.cover(id, table.name, Exclusions::Kind::Table)) {
      tables.renamed_excluded.push_back(table.name);
    } else if (row[kHasColumns] != "t") {
      tables.without_columns.push_back(table.name);
    } else {
      tables.selected[id] = table;
    }
  }
  if (table.is_published && !tables.selected.contains(id)) tables.strays[id] = table;
}

std::optional<Source::Slot> Source::slot() {
  const std::vector<Row> rows = sql.query(
      "SELECT confirmed_flush_lsn, coalesce(active_pid, 0), wal_status = 'lost', "
      "coalesce(pg_current_wal_lsn() - restart_lsn, "
      "0), "
      "database = current_database(), restart_lsn FROM pg_replication_slots WHERE slot_name = " +
      sql.literal(name));
  if (rows.empty()) return std::nullopt;
  const Row& row = rows[0];
  if (row[4] != "t")
    fail(errors::kSlotTaken,
         "slot {} belongs to another database of this server; give this group another name", name);
  return Slot{parse_lsn(row[0]), std::stoi(row[1]), row[2] == "t",
              static_cast<uint64_t>(std::max(std::stoll(row[3]), 0LL)), parse_lsn(row[5])};
}

void Source::create() {
  sql.query(fmt::format("DROP PUBLICATION IF EXISTS {0}; CREATE PUBLICATION {0} WITH ({1})", name,
                        publication_settings(sql)));
  sql.query(fmt::format("SELECT pg_create_logical_replication_slot('{}', 'pgoutput')", name));
}

void Source::remove() {
  if (slot()) sql.query(fmt::format("SELECT pg_drop_replication_slot('{}')", name));
  sql.query("DROP PUBLICATION IF EXISTS " + name);
}

bool Source::try_to_publish(const SourceTable& table, std::chrono::milliseconds patience) {
  const auto alter = [&](const char* verb) {
    return fmt::format("ALTER PUBLICATION {} {} TABLE {};", name, verb, table.sql_name());
  };
  return sql
      .attempt(fmt::format("SET LOCAL lock_timeout = {}; {}{}", patience.count(),
                           table.is_published ? alter("DROP") : "", alter("ADD")),
               {"55P03"})
      .has_value();
}

// Whoever holds the lock may be waiting for a table that we are copying.
bool Source::try_to_withdraw(const SourceTable& table) {
  return sql
      .attempt(fmt::format("SET LOCAL lock_timeout = 200; ALTER PUBLICATION {} DROP TABLE {}", name,
                           table.sql_name()),
               {"55P03", "42P01", "3F000"})
      .has_value();
}

void Source::withdraw_unfit(const Tables& tables) {
  for (const auto& [id, table] : tables.selected) {
    if (table.is_published && !table.obstacle.empty()) try_to_withdraw(table);
  }
}

std::string Source::timeline() { return sql.value("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"); }

Source::Clock Source::clock() {
  const Row row = sql.query(kClockSql).at(0);
  return {{parse_lsn(row[1]), Instant(std::chrono::microseconds(std::stoll(row[0])))},
          parse_lsn(row[2]),
          row[3] == "t"};
}

bool Source::is_holding_others_up(const Connection& session) {
  return !sql.query(fmt::format("SELECT FROM pg_locks WHERE CASE WHEN locktype = 'relation' AND NOT granted "
                                "THEN {} = ANY (pg_blocking_pids(pid)) END",
                                session.process_id()))
              .empty();
}

bool Source::may_take_us_for_standby() { return sql.value(kMayBeStandbySql) == "t"; }

void Source::await_end_of(uint32_t transaction) {
  using namespace std::chrono_literals;
  const KnownWait waiting;
  const std::string running =
      fmt::format("SELECT FROM pg_locks WHERE transactionid = '{}' AND granted", transaction);
  for (auto pause = 2ms; !sql.query(running).empty(); pause = std::min(2 * pause, 200ms))
    std::this_thread::sleep_for(pause);
}

Lsn Source::flushed() { return parse_lsn(sql.value("SELECT pg_current_wal_flush_lsn()")); }

// Our own commit waits for the log to be flushed, with all before it.
Lsn Source::present() {
  sql.query("SELECT pg_logical_emit_message(true, 'trailkeep'::text, ''::text)");
  return flushed();
}

// The server waits for the transactions now running, and holds no one up.
ConsistentView::ConsistentView(const params::ExtractSpec& group, Use use, const trail::WorkerControl& worker,
                               const std::function<void()>& while_waiting)
    : session(group, Connection::Kind::Replication, worker) {
  if (use == Use::Here) session.query("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  const Row slot =
      session
          .query(fmt::format("CREATE_REPLICATION_SLOT trailkeep_view_{} TEMPORARY LOGICAL pgoutput {}",
                             session.process_id(), use == Use::Here ? "USE_SNAPSHOT" : "EXPORT_SNAPSHOT"),
                 while_waiting)
          .at(0);
  lsn = parse_lsn(slot.at(1));
  exported_name = slot.at(2);
}

}  // namespace trailkeep::capture
