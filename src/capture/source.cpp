#include "source.h"

#include <algorithm>
#include <array>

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
    published.oid || '/' || publication.xmin::text, pk.oid
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_constraint pk ON conrelid = c.oid AND contype = 'p'
  LEFT JOIN pg_publication publication ON pubname = {name}
  LEFT JOIN pg_publication_rel published ON prrelid = c.oid AND prpubid = publication.oid
  WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND nspname !~ '^pg_'
    AND nspname NOT IN ('information_schema', 'trailkeep'){only})";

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
    fail(ExitCode::Config, "slot name {} would be too long; give this group a shorter name", name);
  return name;
}

}  // namespace

std::string sent_columns(const Connection& sql) { return can_send_generated_columns(sql) ? "'', 's'" : "''"; }

std::string SourceTable::sql_name() const {
  return fmt::format("{}{}.{}", is_partitioned ? "" : "ONLY ", quoted_identifier(name.schema),
                     quoted_identifier(name.name));
}

Source::Source(const params::GroupSpec& group, const trail::Feed& feed)
    : sql(group, Connection::Kind::Plain, feed),
      name(slot_name_of(group.name)),
      group_(group),
      money_has_cents_(sql.value("SET LOCAL lc_monetary TO DEFAULT; SELECT scale(0::money::numeric)") ==
                       "2") {}

void Source::require_fitness() {
  std::string lacks;
  for (const Row& row : sql.query(fmt::format(kShortcomingsSql, sql.literal(name)))) lacks += "\n  " + row[0];
  if (!lacks.empty()) fail(ExitCode::Config, "the source is not ready for capture:{}", lacks);
}

void Source::require_whole_publication() {
  if (!slot()) return;
  const std::vector<Row> rows = sql.query(
      "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot AND "
      "to_jsonb(p) ->> 'pubgencols' IS DISTINCT FROM 'n' FROM pg_publication p WHERE pubname = " +
      sql.literal(name));
  if (rows.empty()) {
    fail(ExitCode::Data,
         "publication {} is gone, so the slot cannot be read\n"
         "  start anew, with new snapshots:  trailkeep extract {} --remove",
         name, group_.arguments);
  }
  if (rows[0][0] == "t") return;
  fail(ExitCode::Config,
       "publication {0} was altered, and leaves changes out; new snapshots follow once you run:\n"
       "  ALTER PUBLICATION {0} SET ({1})",
       name, publication_settings(sql));
}

Source::Tables Source::tables(std::optional<TableId> only) {
  using fmt::arg;
  const std::string query =
      fmt::format(fmt::runtime(kTablesSql), arg("name", sql.literal(name)), arg("tree", kTreeSql),
                  arg("cents", money_has_cents_), arg("sent", sent_columns(sql)),
                  arg("is_strict", can_send_generated_columns(sql)),
                  arg("only", only ? fmt::format(" AND c.oid = {}", *only) : ""));
  Tables tables;
  for (const Row& row : sql.query(query)) {
    const auto id = static_cast<TableId>(std::stoul(row[0]));
    const SourceTable table{{row[1], row[2]}, row[3] == "t", row[4] == "t", row[6], {row[7], row[8]}};
    if (row[5] != "t" && group_.feed->selection_of(std::array{row[1], row[2]}) != nullptr) {
      tables.selected[id] = table;
    } else if (table.is_published) {
      tables.strays[id] = table;
    }
  }
  return tables;
}

std::optional<Source::Slot> Source::slot() {
  const std::vector<Row> rows = sql.query(
      "SELECT confirmed_flush_lsn, active, wal_status = 'lost', coalesce(pg_current_wal_lsn() - restart_lsn, "
      "0), "
      "database = current_database(), restart_lsn FROM pg_replication_slots WHERE slot_name = " +
      sql.literal(name));
  if (rows.empty()) return std::nullopt;
  const Row& row = rows[0];
  if (row[4] != "t")
    fail(ExitCode::Config, "slot {} belongs to another database of this server; give this group another name",
         name);
  return Slot{parse_lsn(row[0]), row[1] == "t", row[2] == "t",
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

void Source::publish(const SourceTable& table) {
  const auto alter = [&](const char* verb) {
    return fmt::format("ALTER PUBLICATION {} {} TABLE {};", name, verb, table.sql_name());
  };
  sql.query((table.is_published ? alter("DROP") : "") + alter("ADD"));
}

void Source::withdraw(const SourceTable& table) {
  sql.query(fmt::format("ALTER PUBLICATION {} DROP TABLE {}", name, table.sql_name()));
}

// Whoever holds the lock may be waiting for a table that we are copying.
void Source::try_to_withdraw(const SourceTable& table) {
  sql.query("DO " +
            sql.literal(fmt::format("BEGIN SET LOCAL lock_timeout = 200; ALTER PUBLICATION {} DROP TABLE {}; "
                                    "EXCEPTION WHEN lock_not_available OR undefined_table THEN END",
                                    name, table.sql_name())));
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
                                PQbackendPID(session.handle())))
              .empty();
}

bool Source::is_running(uint32_t transaction) {
  return !sql.query(fmt::format("SELECT FROM pg_locks WHERE transactionid = '{}' AND granted", transaction))
              .empty();
}

Lsn Source::flushed() { return parse_lsn(sql.value("SELECT pg_current_wal_flush_lsn()")); }

// Our own commit waits for the log to be flushed, with all before it.
Lsn Source::present() {
  sql.query("SELECT pg_logical_emit_message(true, 'trailkeep'::text, ''::text)");
  return flushed();
}

// The server waits for the transactions now running, and holds no one up.
ConsistentView::ConsistentView(const params::GroupSpec& group, Use use, const trail::Feed& feed,
                               const std::function<void()>& while_waiting)
    : session(group, Connection::Kind::Replication, feed) {
  if (use == Use::Here) session.query("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  const Row slot =
      session
          .query(fmt::format("CREATE_REPLICATION_SLOT trailkeep_view_{} TEMPORARY LOGICAL pgoutput {}",
                             PQbackendPID(session.handle()),
                             use == Use::Here ? "USE_SNAPSHOT" : "EXPORT_SNAPSHOT"),
                 while_waiting)
          .at(0);
  lsn = parse_lsn(slot.at(1));
  exported_name = slot.at(2);
}

}  // namespace trailkeep::capture
