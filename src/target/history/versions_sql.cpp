// What history::RowReplay does row by row, as window functions.
//
// Each history row is an event at a key: a row is Inserted there, Arrives from another key, is Updated, goes
// Out to another key, or is Deleted. Rows queue for a key, so the n-th to leave is the n-th that came, and an
// update means the first in the queue. A row that leaves or is updated while the queue is empty was there
// before history began, and moves all later arrivals one place back. A row's time under one key is a stay.
// Key changes join stays into lives, and within a life each column takes its latest known value.

#include "versions_sql.h"

#include <fmt/format.h>

#include <algorithm>

#include "gaps_sql.h"
#include "state_dialect.h"

namespace trailkeep::target {
namespace {

// The steps' names start with an underscore, so that none hides a SQLite table. Large steps are joined only
// to the table, by _seq: SQLite would join two of them in nested loops.
constexpr const char* kVersionsSql = R"(WITH RECURSIVE
_events AS (
  SELECT h._seq AS seq, h._csn AS csn, h._txid AS txid, h._commit_time AS committed, {key_values},
    CASE WHEN h._op IN ('truncate', 'load') THEN 'T' WHEN h._op = 'delete' THEN 'D' WHEN h._op <> 'update' THEN 'I'
      WHEN p._seq IS NULL OR NOT ({key_changes}) THEN 'U' WHEN h._image = 'before' THEN 'O' ELSE 'A' END AS kind,
    sum(CASE WHEN h._op IN ('truncate', 'load') THEN 1 ELSE 0 END) OVER (ORDER BY h._seq) AS era, {clock} AS clock
  FROM {table} h LEFT JOIN {table} p ON p._seq = h._seq + CASE WHEN h._image = 'before' THEN 1 ELSE -1 END
    AND h._op = 'update' AND p._op = 'update' AND p._image <> h._image AND p._commit_time = h._commit_time
  WHERE h._op <> 'gap'),
_openings AS (
  SELECT seq, kind, era, clock, {key}, lead(seq) OVER (PARTITION BY era, {key} ORDER BY seq) AS next_seq,
    CASE WHEN {keyed} AND (kind = 'I' OR kind = 'A' AND sum(CASE WHEN kind IN ('O', 'D') THEN 1 ELSE 0 END)
      OVER (PARTITION BY era, {key}, csn, txid, committed ORDER BY seq DESC) = 0) THEN 1 ELSE 0 END AS opens
  FROM _events WHERE kind <> 'T'),
_queues AS (
  SELECT {o}seq, {o}kind, {o}era, {o}clock, {opening_key},
    sum({o}opens) OVER (PARTITION BY {o}era, {opening_key} ORDER BY {o}seq) AS queue,
    min(CASE WHEN {o}opens = 1 THEN {o}seq END) OVER later AS replaced_seq,
    min(CASE WHEN {o}opens = 1 THEN {o}clock END) OVER later AS replaced_at,
    CASE WHEN {keyed} AND b._image = 'before' AND ({images_differ}) THEN 1 ELSE 0 END AS meets_stranger
  FROM _openings o LEFT JOIN {table} a ON a._seq = CASE WHEN {o}kind = 'A' AND {o}opens = 0 THEN {o}seq END
    LEFT JOIN {table} b ON b._seq = CASE WHEN {o}kind = 'A' AND {o}opens = 0 THEN {o}next_seq END
  WINDOW later AS (PARTITION BY {o}era, {opening_key} ORDER BY {o}seq DESC
    ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)),
_counts AS (
  SELECT q.*, sum(CASE WHEN kind IN ('I', 'A') THEN 1 ELSE 0 END) OVER w AS came,
    sum(CASE WHEN kind IN ('O', 'D') THEN 1 ELSE 0 END) OVER w AS went
  FROM _queues q WINDOW w AS (PARTITION BY era, {key}, queue ORDER BY seq)),
_places AS (
  SELECT seq, kind, era, clock, {key}, queue, replaced_seq, replaced_at,
    CASE WHEN kind IN ('O', 'D') THEN went WHEN kind = 'U' THEN went + 1 ELSE came + max(
      CASE WHEN kind IN ('O', 'D') THEN went - came WHEN kind = 'U' THEN went - came + 1
        WHEN meets_stranger = 1 AND came - went < 2 THEN went - came + 2 ELSE 0 END)
      OVER (PARTITION BY era, {key}, queue ORDER BY seq) END AS place
  FROM _counts),
_stays AS (
  SELECT seq, kind, era, clock, replaced_seq, replaced_at, first_value(seq) OVER w AS stay,
    first_value(kind) OVER w AS entered
  FROM _places WINDOW w AS (PARTITION BY era, {key}, queue, place ORDER BY seq)),
_moves AS (SELECT seq + 1 AS stay, stay AS earlier_stay, entered FROM _stays WHERE kind = 'O'),
_lineage AS (
  SELECT stay, earlier_stay AS life FROM _moves WHERE entered <> 'A'
  UNION ALL SELECT m.stay, l.life FROM _lineage l JOIN _moves m ON m.earlier_stay = l.stay),
_truncates AS (SELECT era, min(seq) AS seq, min(clock) AS clock FROM _events WHERE kind = 'T' GROUP BY era),
_traced AS (
  SELECT seq, kind, era, clock, replaced_seq, replaced_at,
    first_value(life) OVER (PARTITION BY stay ORDER BY seq) AS life
  FROM (SELECT seq, kind, era, clock, replaced_seq, replaced_at, stay, stay AS life FROM _stays
    UNION ALL SELECT 0, NULL, NULL, NULL, NULL, NULL, stay, life FROM _lineage) both_kinds),
_lives AS (
  SELECT s.seq, s.kind,{era} s.life, coalesce(lead(s.seq) OVER w, s.replaced_seq, t.seq) AS to_seq,
    max(s.clock) OVER w AS valid_from, coalesce(lead(s.clock) OVER w, s.replaced_at, t.clock) AS valid_to,
    {sources}
  FROM _traced s JOIN {table} h ON h._seq = s.seq LEFT JOIN _truncates t ON t.era = s.era + 1
  WHERE s.seq > 0 WINDOW w AS (PARTITION BY s.life ORDER BY s.seq)){checked_step}
SELECT v.life AS _row, v.valid_from AS _valid_from,
  CASE WHEN {valid_to} < v.valid_from THEN v.valid_from ELSE {valid_to} END AS _valid_to, h._csn AS _from_csn,
  {to_csn} AS _to_csn, v.seq AS _from_seq, v.to_seq AS _to_seq, {unknown} AS _unknown, {values}
FROM {last_step} v JOIN {table} h ON h._seq = v.seq LEFT JOIN {table} z ON z._seq = v.to_seq{gaps}
WHERE {is_known}{is_checked}v.kind NOT IN ('O', 'D') AND (z._seq IS NULL OR z._commit_time <> h._commit_time
  OR coalesce(z._csn, '') <> coalesce(h._csn, '') OR coalesce(z._txid, '') <> coalesce(h._txid, '')))";

// Where these rules could part from RowReplay's, the query fails. The sum makes it look at every row first.
constexpr const char* kCheckedSql = R"(,
_checked AS (
  SELECT v.*, sum(CASE {doubts} ELSE 0 END) OVER () AS doubts FROM _lives v JOIN {table} h ON h._seq = v.seq))";

// Of a timestamp in _exact: how far its digits below a microsecond lie behind the opening quote.
constexpr size_t kNanosecondOffset = std::string_view("YYYY-MM-DD:HH:MI:SS.FFFFFF").size();

class VersionsQuery {
 public:
  using Column = ViewedTable::Column;
  using Definition = ViewedTable::Definition;

  explicit VersionsQuery(const ViewSource& source)
      : source_(source),
        target_(source.target),
        dialect_(source.dialect),
        table_(source.table),
        definition_(table_.definitions.back()),
        name_(target_.quote(table_.name)) {
    for (const size_t slot : table_.matched_by)
      add_key(*std::ranges::find(definition_.columns, slot, &Column::slot));
    for (const Column& column : columns_in_view(table_)) add_column(column);
    doubt_other_keys();
    // Past that limit, a row that has arrived at a key would seem new.
    if (const std::string_view limit = dialect_.silent_recursion_limit(); !limit.empty())
      doubt("v.kind = 'A' AND v.life = v.seq", fmt::format("a row has had more keys than {}", limit));
    if (table_.keys_may_repeat) doubt_equal_rows();
  }

  // Those that are added come last, so that the view can be replaced in place.
  static std::vector<Column> columns_in_view(const ViewedTable& table) {
    std::vector<Column> columns = table.definitions.back().columns;
    std::ranges::sort(columns, {}, &Column::slot);
    return columns;
  }

  std::string sql() const {
    const ViewEdition edition = source_.edition;
    const std::string unknown = dialect_.concatenation_sql(unknown_);
    using fmt::arg;
    const std::string checked = doubts_.empty() ? ""
                                                : fmt::format(fmt::runtime(kCheckedSql), arg("table", name_),
                                                              arg("doubts", joined(doubts_, "\n    ")));
    const VersionsInGaps gaps = versions_in_gaps(source_);
    return fmt::format(
        fmt::runtime(kVersionsSql), arg("table", name_), arg("valid_to", gaps.valid_to),
        arg("to_csn", gaps.to_csn), arg("gaps", gaps.joins), arg("is_known", gaps.is_known),
        arg("o", edition == ViewEdition::First ? "" : "o."),
        arg("era", edition == ViewEdition::First ? "" : " s.era,"), arg("key", joined(key_, ", ")),
        arg("opening_key", "o." + joined(key_, ", o.")), arg("key_values", joined(key_values_, ", ")),
        arg("key_changes", joined(key_changes_, " OR ")),
        arg("keyed", table_.keys_may_repeat ? "1 = 0" : "1 = 1"), arg("checked_step", checked),
        arg("last_step", checked.empty() ? "_lives" : "_checked"),
        arg("is_checked", checked.empty() ? "" : "v.doubts = 0 AND "),
        arg("images_differ", joined(images_differ_, " OR ")), arg("sources", joined(sources_, ",\n    ")),
        arg("values", joined(values_, ",\n  ")), arg("unknown", "nullif(substr(" + unknown + ", 2), '')"),
        arg("clock", dialect_.clock_sql()));
  }

 private:
  static std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    return fmt::format("{}", fmt::join(parts, separator));
  }

  std::string literal(std::string_view text) const { return target_.state_sql().literal(text); }

  std::string position(std::string_view text, std::string_view part) const {
    return dialect_.position_sql(text, literal(part));
  }

  std::string differ(std::string_view a, std::string_view b) const { return dialect_.differ_sql(a, b); }

  static std::string json_name(const Column& column) {
    std::string name;
    append_json_string(name, column.name);
    return name;
  }

  // Whether the history row carries the column, as it has been since it was last added.
  std::string knows(std::string_view row, const Column& column) const {
    uint64_t since = 0;
    for (auto each = table_.definitions.rbegin(); each != table_.definitions.rend(); ++each) {
      if (std::ranges::count(each->columns, column.slot, &Column::slot) == 0) break;
      since = each->first_seq;
    }
    return fmt::format("({0}._seq >= {1} AND coalesce({2}, 0) = 0)", row, since,
                       position(fmt::format("{}._absent", row), json_name(column)));
  }

  // What tells equal numbers apart, and NaN from NULL where only _exact has it. Empty if nothing is needed.
  std::string spelling(std::string_view row, const Column& column) const {
    const bool is_float = column.type.family == ColumnType::Family::Float;
    if (!table_.goes_by_spelling || (!is_float && column.type.family != ColumnType::Family::Decimal))
      return "";
    std::string digits = dialect_.spelling_sql(fmt::format("{}.{}", row, target_.quote(column.name)));
    if (!digits.empty()) return digits;
    return column.may_fall_short ? exact_part(row, column, 0, 2) : "";
  }

  // Of the column's text in _exact; NULL if it has none.
  std::string exact_part(std::string_view row, const Column& column, size_t offset, int length) const {
    const std::string exact = fmt::format("{}._exact", row);
    const std::string opening = json_name(column) + ":\"";
    return fmt::format("substr({}, nullif({}, 0) + length({}) + {}, {})", exact, position(exact, opening),
                       literal(opening), offset, length);
  }

  // The column as SQL can compare it: where the stored value is too coarse or too fine, in other terms.
  std::vector<std::string> comparable(std::string_view row, const Column& column) const {
    const std::string value = fmt::format("{}.{}", row, target_.quote(column.name));
    const auto& columns = table_.schema->columns;
    const auto stored = std::ranges::find(columns, column.name, &TargetColumn::name);
    if (stored == columns.end()) return {value};
    if (const std::string key = dialect_.sort_key_sql(value, stored->type); !key.empty()) return {key};
    if (const std::string written = spelling(row, column); !written.empty()) return {value, written};
    if (column.type.family == ColumnType::Family::Time ||
        column.type.fraction_digits <= stored->type.fraction_digits)
      return {value};
    const int digits = column.type.fraction_digits - 6;
    return {value, fmt::format("coalesce({}, '{}')", exact_part(row, column, kNanosecondOffset, digits),
                               std::string(digits, '0'))};
  }

  void add_key(const Column& column) {
    const std::vector<std::string> own = comparable("h", column);
    const std::vector<std::string> partner = comparable("p", column);
    for (size_t i = 0; i < own.size(); ++i) {
      key_.push_back(fmt::format("k{}", key_.size()));
      // A before row may lack a part of the key that did not change.
      key_values_.push_back(fmt::format("CASE WHEN {} OR p._seq IS NULL THEN {} ELSE {} END AS {}",
                                        knows("h", column), own[i], partner[i], key_.back()));
      key_changes_.push_back(fmt::format("{} AND {} AND {}", knows("h", column), knows("p", column),
                                         differ(own[i], partner[i])));
    }
  }

  void add_column(const Column& column) {
    const std::string name = target_.quote(column.name);
    const std::string source = fmt::format("s{}", column.slot);
    images_differ_.push_back(fmt::format("{} AND {} AND {}", knows("a", column), knows("b", column),
                                         differ("a." + name, "b." + name)));
    sources_.push_back(
        fmt::format("max(CASE WHEN {} THEN s.seq END) OVER w AS {}", knows("h", column), source));
    values_.push_back(fmt::format(
        "CASE WHEN v.{0} = v.seq THEN h.{1} ELSE (SELECT c.{1} FROM {2} c WHERE c._seq = v.{0}) END AS {1}",
        source, name, name_));
    unknown_.push_back(
        fmt::format("CASE WHEN v.{} IS NULL THEN {} ELSE '' END", source, literal("," + column.name)));
  }

  void doubt(std::string_view condition, std::string_view reason) {
    doubts_.push_back(fmt::format("WHEN {} THEN {}", condition, dialect_.failure_sql(target_, reason)));
  }

  // An update's after row has all that its before row has.
  std::string lacks_part_of_key() const {
    std::vector<std::string> known;
    known.reserve(table_.matched_by.size());
    for (const size_t slot : table_.matched_by)
      known.push_back(knows("h", *std::ranges::find(definition_.columns, slot, &Column::slot)));
    return fmt::format("(h._op <> 'update' OR h._image = 'after') AND NOT ({})", joined(known, " AND "));
  }

  void doubt_other_keys() {
    const auto other = std::find_if(table_.definitions.rbegin(), table_.definitions.rend(),
                                    [&](const Definition& each) { return each.key != definition_.key; });
    if (other == table_.definitions.rend()) return;
    doubt(fmt::format("h._seq < {} AND (h._op <> 'snapshot' OR {})", (other - 1)->first_seq,
                      lacks_part_of_key()),
          "the key has changed, and this view cannot follow older rows");
  }

  // Of rows with equal keys the oldest is taken here, while RowReplay compares the other columns too.
  void doubt_equal_rows() {
    doubt(lacks_part_of_key(), "rows may repeat, and a change lacks a column that this view matches by");
    std::vector<std::string> differences;
    for (size_t slot = 0; slot < table_.slots.size(); ++slot) {
      if (std::ranges::count(table_.matched_by, slot) > 0) continue;
      const std::string name = target_.quote(table_.slots[slot]);
      sources_.push_back(fmt::format(
          "max(CASE WHEN {} THEN s.seq END) OVER (PARTITION BY s.life ORDER BY s.seq ROWS BETWEEN UNBOUNDED "
          "PRECEDING AND 1 PRECEDING) AS e{}",
          carries(slot), slot));
      differences.push_back(fmt::format(
          "v.e{0} IS NOT NULL AND {1} AND {2}", slot, carries(slot),
          differ("h." + name,
                 fmt::format("(SELECT c.{} FROM {} c WHERE c._seq = v.e{})", name, name_, slot))));
    }
    if (differences.empty()) return;
    const std::string stands_alone = fmt::format(
        " OR v.kind = 'U' AND (SELECT c._op FROM {} c WHERE c._seq = v.seq - 1 AND c._op = 'update' AND "
        "c._image = 'before') IS NULL",
        name_);
    doubt(fmt::format("(h._image = 'before'{}) AND ({})", definition_.key.empty() ? stands_alone : "",
                      joined(differences, " OR ")),
          "rows may repeat, and this view cannot tell which one a change means");
  }

  // Whether history row `h` has the column, under any definition.
  std::string carries(size_t slot) const {
    std::vector<std::string> spans;
    std::string name;
    for (auto each = table_.definitions.begin(); each != table_.definitions.end(); ++each) {
      const auto column = std::ranges::find(each->columns, slot, &Column::slot);
      if (column == each->columns.end()) continue;
      name = json_name(*column);
      spans.push_back(fmt::format("h._seq >= {}", each->first_seq));
      if (each + 1 != table_.definitions.end())
        spans.back() += fmt::format(" AND h._seq < {}", (each + 1)->first_seq);
    }
    return fmt::format("(({}) AND coalesce({}, 0) = 0)", joined(spans, " OR "), position("h._absent", name));
  }

  const ViewSource& source_;
  const Target& target_;
  const SqlViews& dialect_;
  const ViewedTable& table_;
  const Definition& definition_;
  std::string name_;
  std::vector<std::string> key_, key_values_, key_changes_;
  std::vector<std::string> images_differ_, sources_, values_, unknown_, doubts_;
};

}  // namespace

std::string versions_sql(const ViewSource& source) { return VersionsQuery(source).sql(); }

std::string current_sql(const ViewSource& source, std::string_view versions_view) {
  std::string columns;
  for (const ViewedTable::Column& column : VersionsQuery::columns_in_view(source.table))
    columns += ", " + source.target.quote(column.name);
  return fmt::format("SELECT _valid_from, _from_csn, _unknown{} FROM {} WHERE {}_to_seq IS NULL", columns,
                     versions_view, has_no_open_gap(source));
}

}  // namespace trailkeep::target
