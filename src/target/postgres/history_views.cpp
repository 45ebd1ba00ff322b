// PostgreSQL's part of the views over history. It keeps a view in a spelling of its own, so to compare one it
// is asked to spell ours too.

#include <fmt/format.h>

#include <array>

#include "asof_functions.h"
#include "history_parts.h"
#include "select_sql.h"
#include "state_dialect.h"
#include "trailkeep/base/error.h"

namespace trailkeep::target::postgres {
namespace {

constexpr std::string_view kCsnArgument = "anycompatible";
constexpr std::string_view kTimeArgument = "timestamptz";

class PostgresViews final : public SqlViews {
 public:
  bool has_functions() const override { return true; }
  bool can_replace() const override { return true; }
  bool builds_all_or_none() const override { return true; }

  std::string error_sql(std::string_view text) const override {
    return fmt::format("CAST({} || substr(h._op, 1, 0) AS integer)", text);
  }
  std::string position_sql(std::string_view text, std::string_view part) const override {
    return fmt::format("strpos({}, {})", text, part);
  }
  std::string differ_sql(std::string_view a, std::string_view b) const override {
    return fmt::format("{} IS DISTINCT FROM {}", a, b);
  }
  std::string concatenation_sql(const std::vector<std::string>& parts) const override {
    return fmt::format("{}", fmt::join(parts, " || "));
  }
  std::string_view clock_sql() const override { return "max(h._commit_time) OVER (ORDER BY h._seq)"; }
  std::string spelling_sql(std::string_view number) const override { return fmt::format("{}::text", number); }
  std::string sort_key_sql(std::string_view /*value*/, const ColumnType& /*stored*/) const override {
    return "";
  }
  std::string_view silent_recursion_limit() const override { return ""; }

  std::vector<View> define(const Target& target, const ViewedTable& table, const TableName& stem,
                           ViewEdition edition) const override {
    const ViewSource source{target, *this, table, edition};
    std::vector<View> all = SqlViews::define(target, table, stem, edition);
    View& versions = all.front();
    if (table.is_distributed) versions.text = refusing_versions_sql(target, table);
    const std::string name = target.quote(versions.name);
    all.push_back({with_suffix(stem, kAsOfCsn), kCsnArgument, asof_csn_body(source, name)});
    all.push_back({with_suffix(stem, kAsOfTime), kTimeArgument, asof_time_body(source, name)});
    return all;
  }

  bool exists(Target& target, const TableName& name) const override {
    return text_by_name(target,
                        "SELECT 'x' FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = "
                        "c.relnamespace WHERE n.nspname = ? AND c.relname = ?",
                        name)
        .has_value();
  }

  bool stands_as_written(Target& target, const View& ours) const override {
    if (ours.is_function()) return is_our_function(target, ours);
    return !exists(target, ours.name) || is_our_view(target, ours);
  }

 private:
  std::string create_sql(const Target& target, std::string_view verb, const View& view,
                         const TableName& stem) const override {
    if (!view.is_function()) return SqlViews::create_sql(target, verb, view, stem);
    return fmt::format(
        "{} FUNCTION {}({}) RETURNS SETOF {} LANGUAGE plpgsql STABLE STRICT SET jit = off AS {}", verb,
        target.quote(view.name), view.argument, target.quote(with_suffix(stem, kVersions)),
        target.state_sql().literal(view.text));
  }

  std::vector<std::string> drop_sql(const Target& target, const TableName& stem) const override {
    std::vector<std::string> statements = SqlViews::drop_sql(target, stem);
    statements.insert(
        statements.begin(),
        fmt::format("DROP FUNCTION IF EXISTS {}({}), {}({})", target.quote(with_suffix(stem, kAsOfCsn)),
                    kCsnArgument, target.quote(with_suffix(stem, kAsOfTime)), kTimeArgument));
    return statements;
  }

  // One of the same name for another type of argument would be called in its place.
  static bool is_our_function(Target& target, const View& ours) {
    return rows_of_query(
               target,
               "SELECT 1 FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = "
               "p.pronamespace JOIN pg_catalog.pg_language l ON l.oid = p.prolang WHERE n.nspname = ? "
               "AND p.proname = ? AND (p.pronargs = 1 AND p.proargtypes[0] = ?::text::regtype AND "
               "p.prosrc = ? AND l.lanname = 'plpgsql' AND p.proconfig = '{jit=off}') IS NOT TRUE",
               std::array{Value::text(ours.name.schema), Value::text(ours.name.name),
                          Value::text(ours.argument), Value::text(ours.text)})
        .empty();
  }

  static bool is_our_view(Target& target, const View& ours) {
    if (rows_of_query(target,
                      "SELECT 1 WHERE NOT pg_catalog.pg_is_in_recovery() AND "
                      "pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMPORARY')")
            .empty())
      fail(errors::kViewNotCompared, "that takes a primary server, and TEMPORARY on the database");
    target.begin();
    try {
      target.run("SET TRANSACTION READ WRITE");
      // Whatever is not the server's own is then written with its schema.
      target.run("SET LOCAL search_path = pg_catalog");
      const std::optional<std::string> stored = text_by_name(
          target, "SELECT definition FROM pg_views WHERE schemaname = ? AND viewname = ?", ours.name);
      const std::string written = spelling_of(target, ours.text, "trailkeep_once");
      // A view that was restored from a dump has been written twice.
      const bool is_ours = stored == written || stored == spelling_of(target, written, "trailkeep_twice");
      target.rollback();
      return is_ours;
    } catch (const Error& error) {
      if (!error.is_temporary()) target.rollback();
      throw;
    }
  }

  static std::string spelling_of(Target& target, std::string_view query, std::string_view name) {
    target.run(fmt::format("CREATE TEMPORARY VIEW {} AS {}", name, query));
    return to_text(
        rows_of_query(target, fmt::format("SELECT pg_get_viewdef('pg_temp.{}'::regclass)", name))[0][0]);
  }
};

}  // namespace

const HistoryViews& postgres_views() {
  static const PostgresViews kViews;
  return kViews;
}

}  // namespace trailkeep::target::postgres
