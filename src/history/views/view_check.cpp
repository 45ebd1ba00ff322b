// Nothing that is stored beside a view could vouch for it, so it is compared with the SQL that the sealed
// definitions give. The servers keep a view in a spelling of their own, and are asked to spell ours too.

#include "trailkeep/history/view_check.h"

#include <algorithm>

#include "tables/citus.h"
#include "tables/sql_text.h"
#include "trailkeep/base/error.h"
#include "view_sql.h"
#include "views.h"

namespace trailkeep::history {
namespace {

using target::Dialect;

class ViewComparison {
 public:
  explicit ViewComparison(target::Target& target) : target_(target) {}

  // Also if there is nothing of that name. Throws Error(Config) if this server or user cannot tell.
  bool stands_as_written(const ViewSql& ours) {
    if (!ours.argument.empty()) return is_our_function(ours);
    if (!exists(ours.name)) return true;
    switch (target_.dialect()) {
      case Dialect::PostgreSql: return is_our_postgres_view(ours);
      case Dialect::MySql: return is_our_mariadb_view(ours);
      default:
        return text_of("SELECT sql FROM sqlite_schema WHERE ? = '' AND name = ?", ours.name) ==
               fmt::format("CREATE VIEW {} AS {}", target_.quote(ours.name), ours.text);
    }
  }

  bool exists(const TableName& name) {
    const char* sql =
        target_.dialect() == Dialect::PostgreSql ? "SELECT 'x' FROM pg_catalog.pg_class c JOIN "
                                                   "pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
                                                   "WHERE n.nspname = ? AND c.relname = ?"
        : target_.dialect() == Dialect::MySql
            ? "SELECT 'x' FROM information_schema.tables WHERE table_schema = ? AND table_name = ?"
            : "SELECT 'x' FROM sqlite_schema WHERE ? = '' AND name = ? COLLATE NOCASE AND type <> 'trigger'";
    return text_of(sql, name).has_value();
  }

 private:
  std::optional<std::string> text_of(std::string_view sql, const TableName& name) {
    const auto rows = select_rows(target_, sql, std::array{Value::text(name.schema), Value::text(name.name)});
    return rows.empty() ? std::nullopt : std::optional(to_text(rows[0][0]));
  }

  // One of the same name for another type of argument would be called in its place.
  bool is_our_function(const ViewSql& ours) {
    return select_rows(
               target_,
               "SELECT 1 FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = "
               "p.pronamespace JOIN pg_catalog.pg_language l ON l.oid = p.prolang WHERE n.nspname = ? "
               "AND p.proname = ? AND (p.pronargs = 1 AND p.proargtypes[0] = ?::text::regtype AND "
               "p.prosrc = ? AND l.lanname = 'plpgsql' AND p.proconfig = '{jit=off}') IS NOT TRUE",
               std::array{Value::text(ours.name.schema), Value::text(ours.name.name),
                          Value::text(ours.argument), Value::text(ours.text)})
        .empty();
  }

  bool is_our_postgres_view(const ViewSql& ours) {
    if (select_rows(target_,
                    "SELECT 1 WHERE NOT pg_catalog.pg_is_in_recovery() AND "
                    "pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMPORARY')")
            .empty())
      fail(errors::kViewNotCompared, "that takes a primary server, and TEMPORARY on the database");
    target_.begin();
    try {
      target_.run("SET TRANSACTION READ WRITE");
      // Whatever is not the server's own is then written with its schema.
      target_.run("SET LOCAL search_path = pg_catalog");
      const std::optional<std::string> stored =
          text_of("SELECT definition FROM pg_views WHERE schemaname = ? AND viewname = ?", ours.name);
      const std::string written = postgres_spelling(ours.text, "trailkeep_once");
      // A view that was restored from a dump has been written twice.
      const bool is_ours = stored == written || stored == postgres_spelling(written, "trailkeep_twice");
      target_.rollback();
      return is_ours;
    } catch (const Error& error) {
      if (!error.is_temporary()) target_.rollback();
      throw;
    }
  }

  std::string postgres_spelling(std::string_view query, std::string_view name) {
    target_.run(fmt::format("CREATE TEMPORARY VIEW {} AS {}", name, query));
    return to_text(
        select_rows(target_, fmt::format("SELECT pg_get_viewdef('pg_temp.{}'::regclass)", name))[0][0]);
  }

  bool is_our_mariadb_view(const ViewSql& ours) {
    if (target_.facts().version.find("MariaDB") == std::string::npos)
      fail(errors::kViewNotCompared, "only MariaDB can compare views, not MySQL");
    const std::optional<std::string> stored = text_of(
        "SELECT view_definition FROM information_schema.views WHERE table_schema = ? AND table_name = ?",
        ours.name);
    if (!stored) return false;
    if (stored->empty()) fail(errors::kViewNotCompared, "that takes SELECT and SHOW VIEW on it");
    const std::string written = mariadb_spelling(ours.text);
    try {
      return mariadb_spelling(*stored) == written;
    } catch (const Error& error) {
      if (error.is_temporary()) throw;
      return false;
    }
  }

  // A step that is not used is parsed and printed, but neither run nor simplified.
  std::string mariadb_spelling(std::string_view query) {
    // The query comes in the last note, after one for each column.
    target_.run("SET SESSION max_error_count = 65535, sql_notes = ON");
    select_rows(target_, fmt::format("EXPLAIN EXTENDED WITH _unused AS ({}) SELECT 1 AS _whole", query));
    for (const OwnedRow& row : select_rows(target_, "SHOW WARNINGS")) {
      std::string note = to_text(row[2]);
      if (note.starts_with("with _unused as (") && note.ends_with("AS `_whole`")) return note;
    }
    fail(errors::kViewNotCompared, "the server did not print the query");
  }

  target::Target& target_;
};

// Down to its first `count` definitions.
void forget_later_definitions(HistoryTable& table, size_t count) {
  table.definitions.resize(count);
  size_t slots = 0;
  for (const Definition& definition : table.definitions) {
    for (const Definition::Column& column : definition.columns) slots = std::max(slots, column.slot + 1);
  }
  table.slots.resize(slots);
}

class ViewCheck {
 public:
  ViewCheck(target::Target& target, const std::string& group, Verification& result)
      : target_(target),
        catalog_(target, group),
        views_(target, catalog_),
        comparison_(target),
        result_(result) {}

  void run() {
    for (HistoryTable& table : catalog_.read()) {
      if (is_readable(table)) check(table);
    }
    if (!unchecked_.empty())
      result_.notes.push_back(
          unchecked_ +
          (unchecked_count_ > 1 ? fmt::format(" (nor were {} more views)", unchecked_count_ - 1) : ""));
  }

 private:
  // The others have been reported already, or have no views.
  bool is_readable(HistoryTable& table) {
    return !table.definitions.empty() && !table.has_damaged_definition && catalog_.describe(table);
  }

  std::vector<ViewSql> sql_for(const HistoryTable& table, const TableName& stem) {
    return view_sql(target_, table, stem, is_distributed(target_, table.name));
  }

  void check(const HistoryTable& table) {
    const TableName stem = views_.stem_of(table.name).value_or(table.name);
    for (const std::string_view suffix : {kCurrent, kVersions}) {
      const TableName usual = with_suffix(table.name, suffix);
      if (stem != table.name && comparison_.exists(usual)) {
        result_.notes.push_back(fmt::format("{} is not trailkeep's view of {}; {} is", usual.text(),
                                            table.name.text(), with_suffix(stem, suffix).text()));
      }
    }
    const std::vector<ViewSql> all = sql_for(table, stem);
    for (size_t index = 0; index < all.size(); ++index) {
      try {
        if (!comparison_.stands_as_written(all[index])) report(table, stem, all[index], index);
      } catch (const Error& error) {
        if (error.is_temporary()) throw;
        if (unchecked_count_++ == 0)
          unchecked_ = fmt::format("{} was not checked: {}", all[index].name.text(), error.what());
      }
    }
  }

  void report(const HistoryTable& table, const TableName& stem, const ViewSql& ours, size_t index) {
    const std::string name = ours.name.text();
    // A view gives way to a history table of its name.
    if (ours.argument.empty() && !views_.stem_of(table.name) &&
        !catalog_.owners.read({Value::text(catalog_.stored_name(ours.name))}).empty())
      return;
    if (has_moved_on(table, stem, ours, index)) return;
    if (is_outdated(table, stem, index)) {
      result_.notes.push_back(fmt::format("{} is out of date until the group rebuilds it", name));
      return;
    }
    result_.faults.add(fmt::format(
        "{}: the {} is not as trailkeep writes it, so do not trust its answers. To have it rebuilt, {}run "
        "UPDATE {} SET version = 0 WHERE table_name = {} and restart the group",
        name, ours.argument.empty() ? "view" : "function",
        ours.argument.empty() ? "" : "drop each of that name, ", target_.own_table("history_views").text(),
        sql_literal(target_, table.stored_name)));
  }

  // The group, or a pruning, may have rebuilt it since the catalog was read.
  bool has_moved_on(const HistoryTable& table, const TableName& stem, const ViewSql& ours, size_t index) {
    for (HistoryTable& now : catalog_.read()) {
      if (now.name.text() != table.name.text() || !is_readable(now)) continue;
      const ViewSql latest = sql_for(now, stem)[index];
      if (latest == ours) return false;
      result_.notes.push_back(
          fmt::format("{} was not checked: its table changed meanwhile", ours.name.text()));
      return true;
    }
    return false;
  }

  // Views are rebuilt after the commit that brings a definition, and at the start after an upgrade or
  // after a table is distributed.
  bool is_outdated(HistoryTable table, const TableName& stem, size_t index) {
    const bool is_spread = is_distributed(target_, table.name);
    for (size_t count = table.definitions.size(); count > 0; --count) {
      forget_later_definitions(table, count);
      for (const ViewEdition edition : {ViewEdition::Latest, ViewEdition::First}) {
        if (comparison_.stands_as_written(view_sql(target_, table, stem, false, edition)[index]) ||
            (is_spread &&
             comparison_.stands_as_written(view_sql(target_, table, stem, true, edition)[index])))
          return true;
      }
    }
    return false;
  }

  target::Target& target_;
  Catalog catalog_;
  Views views_;
  ViewComparison comparison_;
  Verification& result_;
  std::string unchecked_;  // the first, and why
  size_t unchecked_count_ = 0;
};

}  // namespace

void check_views(target::Target& target, const std::string& group, Verification& result) {
  ViewCheck(target, group, result).run();
}

}  // namespace trailkeep::history
