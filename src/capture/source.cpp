#include "source.h"

#include <algorithm>
#include <array>

namespace trailkeep::capture {
namespace {

// An empty obstacle is none. A partitioned table needs a key because partitions that are added later inherit
// that, but no replica identity. Its partitions may log only that key, so a new one needs a new snapshot. Row
// security hides rows from a snapshot, but not from the log.
constexpr const char* kTablesSql = R"(
  WITH identified AS (
    SELECT indrelid FROM pg_index JOIN pg_class c ON c.oid = indrelid
    WHERE indisvalid AND indimmediate AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)
    UNION SELECT oid FROM pg_class WHERE relreplident = 'f')
  SELECT c.oid, nspname, relname, relkind = 'p', published.prrelid IS NOT NULL, relispartition, CASE
    WHEN relpersistence <> 'p' THEN format('is unlogged; run: ALTER TABLE %s SET LOGGED', c.oid::regclass)
    WHEN relkind = 'p' AND (relreplident NOT IN ('d', 'f')
        OR NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND indimmediate))
      THEN 'is partitioned, so its replica identity must be a primary key, or FULL beside one; add the key'
    WHEN c.oid NOT IN (SELECT * FROM identified) THEN format('has no replica identity, so publishing it would '
      'make its updates and deletes fail; add a primary key, or run: ALTER TABLE %s REPLICA IDENTITY FULL', c.oid::regclass)
    WHEN (relreplident <> 'f' OR relkind = 'p') AND EXISTS (
        SELECT FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
        WHERE indrelid = c.oid AND attgenerated <> '' AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END)
      THEN 'has a generated column in its replica identity, and the source does not send those; give it another key'
        || CASE relkind WHEN 'p' THEN '' ELSE format(', or run: ALTER TABLE %s REPLICA IDENTITY FULL', c.oid::regclass) END
    WHEN NOT pg_has_role(relowner, 'USAGE')
      THEN format('can be published only by its owner; run: GRANT %s TO %I', relowner::regrole, current_user)
    WHEN published.oid IS NULL AND row_security_active(c.oid)
      THEN format('has row security, which would hide rows from its snapshot; run: ALTER ROLE %I BYPASSRLS', current_user)
    WHEN relkind = 'p' THEN (
      SELECT format('has partition %s, which is not a logged table with replica identity DEFAULT or FULL', relid)
      FROM pg_partition_tree(c.oid) JOIN pg_class part ON part.oid = relid
      WHERE isleaf AND (part.relkind <> 'r' OR part.relpersistence <> 'p' OR part.relreplident NOT IN ('d', 'f')) LIMIT 1)
    END,
    published.oid || '/' || publication.xmin::text || CASE relkind WHEN 'p' THEN concat('/', pk.oid) ELSE '' END, pk.oid
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_constraint pk ON conrelid = c.oid AND contype = 'p'
  LEFT JOIN pg_publication publication ON pubname = {}
  LEFT JOIN pg_publication_rel published ON prrelid = c.oid AND prpubid = publication.oid
  WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND nspname !~ '^pg_'
    AND nspname NOT IN ('information_schema', 'trailkeep'))";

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

std::string SourceTable::sql_name() const {
  return fmt::format("{}{}.{}", is_partitioned ? "" : "ONLY ", quoted_identifier(name.schema),
                     quoted_identifier(name.name));
}

Source::Source(const params::GroupSpec& group, const trail::Feed& feed)
    : sql(group, Connection::Kind::Plain, feed), name(slot_name_of(group.name)), group_(group) {}

void Source::require_fitness() {
  std::string lacks;
  for (const Row& row : sql.query(fmt::format(kShortcomingsSql, sql.literal(name)))) lacks += "\n  " + row[0];
  if (!lacks.empty()) fail(ExitCode::Config, "the source is not ready for capture:{}", lacks);
}

void Source::require_whole_publication() {
  if (!slot()) return;
  const std::vector<Row> rows = sql.query(
      "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot FROM pg_publication "
      "WHERE pubname = " +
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
       "  ALTER PUBLICATION {0} SET (publish = 'insert, update, delete, truncate', "
       "publish_via_partition_root)",
       name);
}

Source::Tables Source::tables() {
  Tables tables;
  for (const Row& row : sql.query(fmt::format(kTablesSql, sql.literal(name)))) {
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
  sql.query(fmt::format(
      "DROP PUBLICATION IF EXISTS {0}; CREATE PUBLICATION {0} WITH (publish_via_partition_root)", name));
  sql.query(fmt::format("SELECT pg_create_logical_replication_slot('{}', 'pgoutput')", name));
}

void Source::remove() {
  if (slot()) sql.query(fmt::format("SELECT pg_drop_replication_slot('{}')", name));
  sql.query("DROP PUBLICATION IF EXISTS " + name);
}

void Source::publish(const SourceTable& table) {
  sql.query(fmt::format("ALTER PUBLICATION {} ADD TABLE {}", name, table.sql_name()));
}

void Source::withdraw(const SourceTable& table) {
  sql.query(fmt::format("ALTER PUBLICATION {} DROP TABLE {}", name, table.sql_name()));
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
