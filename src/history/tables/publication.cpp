#include "publication.h"

#include "sql_text.h"

namespace trailkeep::history {
namespace {

// A publication may list the table or its partitions. FULL is the identity that any subscriber can follow.
constexpr const char* kMissingIdentities = R"(
  WITH given (id) AS (SELECT ?::text::regclass),
  parts AS (
    SELECT c.oid, nspname, relname, relreplident FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE c.oid IN (SELECT id FROM given UNION SELECT relid FROM given, pg_partition_tree(id)))
  SELECT format('ALTER TABLE %I.%I REPLICA IDENTITY FULL', nspname, relname) FROM parts
  WHERE relreplident <> 'f'
    AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = parts.oid
      AND (indisreplident OR (indisprimary AND relreplident = 'd')))
    AND EXISTS (SELECT FROM pg_publication_tables JOIN pg_publication USING (pubname)
      JOIN parts p ON (p.nspname, p.relname) = (schemaname, tablename) WHERE pubdelete))";

}  // namespace

void allow_published_deletes(target::Target& target, const TableName& table) {
  if (target.dialect() != target::Dialect::PostgreSql) return;
  // One at a time, so that no lock is held while another is awaited.
  for (const OwnedRow& row :
       select_rows(target, kMissingIdentities, std::array{Value::text(target.quote(table))}))
    target.run_ddl(std::array{to_text(row[0])});
}

}  // namespace trailkeep::history
