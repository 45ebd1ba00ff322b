// MySQL's part of the views over history. It keeps a view in a spelling of its own, so to compare one it is
// asked to spell ours too, which only MariaDB can.

#include <fmt/format.h>

#include "history/sql_views.h"
#include "mysql_state.h"
#include "select_sql.h"
#include "trailkeep/base/error.h"

namespace trailkeep::target::mysql {
namespace {

class MySqlViews final : public SqlViews {
 public:
  bool has_functions() const override { return false; }
  bool can_replace() const override { return true; }
  bool builds_all_or_none() const override { return false; }

  std::string error_sql(std::string_view text) const override {
    return fmt::format("~0 + length(concat({}, h._op))", text);
  }
  std::string position_sql(std::string_view text, std::string_view part) const override {
    return fmt::format("instr({}, {})", text, part);
  }
  std::string differ_sql(std::string_view a, std::string_view b) const override {
    return fmt::format("NOT ({} <=> {})", a, b);
  }
  std::string concatenation_sql(const std::vector<std::string>& parts) const override {
    return fmt::format("concat({})", fmt::join(parts, ", "));
  }
  // MariaDB computes a running maximum again for each row.
  std::string_view clock_sql() const override { return "h._commit_time"; }
  std::string spelling_sql(std::string_view /*number*/) const override { return ""; }
  // It sorts by the first 1,024 bytes alone, at up to four for a character.
  std::string sort_key_sql(std::string_view value, const ColumnType& stored) const override {
    constexpr uint64_t kLongestSortedWhole = 255;
    const bool may_sort_by_prefix =
        (stored.family == ColumnType::Family::Text || stored.family == ColumnType::Family::Bytes) &&
        (stored.max_length == 0 || stored.max_length > kLongestSortedWhole);
    return may_sort_by_prefix ? fmt::format("sha2({}, 256)", value) : "";
  }
  // There MariaDB only warns.
  std::string_view silent_recursion_limit() const override { return "max_recursive_iterations"; }

  bool exists(Target& target, const TableName& name) const override {
    return text_by_name(target,
                        "SELECT 'x' FROM information_schema.tables WHERE table_schema = ? AND table_name = ?",
                        name)
        .has_value();
  }

  bool stands_as_written(Target& target, const View& ours) const override {
    if (!exists(target, ours.name)) return true;
    if (target.facts().version.find("MariaDB") == std::string::npos)
      fail(errors::kViewNotCompared, "only MariaDB can compare views, not MySQL");
    const std::optional<std::string> stored = text_by_name(
        target,
        "SELECT view_definition FROM information_schema.views WHERE table_schema = ? AND table_name = ?",
        ours.name);
    if (!stored) return false;
    if (stored->empty()) fail(errors::kViewNotCompared, "that takes SELECT and SHOW VIEW on it");
    const std::string written = spelling_of(target, ours.text);
    try {
      return spelling_of(target, *stored) == written;
    } catch (const Error& error) {
      if (error.is_temporary()) throw;
      return false;
    }
  }

 private:
  // A step that is not used is parsed and printed, but neither run nor simplified.
  static std::string spelling_of(Target& target, std::string_view query) {
    // The query comes in the last note, after one for each column.
    target.run("SET SESSION max_error_count = 65535, sql_notes = ON");
    rows_of_query(target, fmt::format("EXPLAIN EXTENDED WITH _unused AS ({}) SELECT 1 AS _whole", query));
    for (const OwnedRow& row : rows_of_query(target, "SHOW WARNINGS")) {
      std::string note = to_text(row[2]);
      if (note.starts_with("with _unused as (") && note.ends_with("AS `_whole`")) return note;
    }
    fail(errors::kViewNotCompared, "the server did not print the query");
  }
};

}  // namespace

const HistoryViews& MySqlState::views() const {
  static const MySqlViews kViews;
  return kViews;
}

}  // namespace trailkeep::target::mysql
