#include "live_rows.h"

#include <algorithm>

#include "reading/gaps.h"
#include "reading/value_condition.h"
#include "tables/sql_text.h"
#include "trailkeep/base/text.h"

namespace trailkeep::history {

bool LiveRows::recall(const trail::TableDef& recorded, std::span<Value> row, uint64_t end_seq, Arena& arena) {
  constexpr size_t kRecordsPerQuery = 16;
  std::vector<size_t> slots;
  slots.reserve(row.size());
  for (const trail::ColumnDef& column : recorded.columns)
    slots.push_back(
        static_cast<size_t>(std::ranges::find(table_.slots, to_lower(column.name)) - table_.slots.begin()));
  const std::vector<size_t> key = key_columns_of(recorded);
  ValueConditions conditions(target_, table_);
  std::string condition;
  for (const size_t column : key) {
    if (slots[column] == table_.slots.size()) return false;
    condition += conditions.may_have(slots[column], row[column]) + " AND ";
  }

  std::optional<uint64_t> latest;
  bool is_live = false;
  bool has_ended = false;  // the records before this one are another row's
  const auto take = [&](const Record& record, const Definition& definition) {
    const auto value_of = [&](size_t column) {
      const auto found = std::ranges::find(definition.columns, slots[column], &Definition::Column::slot);
      return found == definition.columns.end()
                 ? Value()
                 : record.values[static_cast<size_t>(found - definition.columns.begin())];
    };
    if (has_ended ||
        !std::ranges::all_of(key, [&](size_t column) { return same_value(value_of(column), row[column]); }))
      return;
    // A before image that is the key's last record is of a delete, or of a change of key.
    if (!latest) is_live = !record.is_before && record.op != Op::Delete;
    latest = latest.value_or(record.seq);
    has_ended = record.op != Op::Update || record.is_before;
    for (size_t i = 0; i < row.size() && is_live && !record.is_before; ++i) {
      if (row[i].is_absent()) row[i] = value_of(i).kept_in(arena);
    }
  };
  conditions.parameters.emplace_back();
  // The sum keeps the database to the index on the key.
  for (uint64_t before = end_seq, count = kRecordsPerQuery; !latest && count == kRecordsPerQuery;) {
    count = 0;
    conditions.parameters.back() = target::count_value(before);
    RecordReader(target_, table_)
        .visit(
            fmt::format("WHERE {}_seq + 0 < ? ORDER BY _seq + 0 DESC LIMIT {}", condition, kRecordsPerQuery),
            conditions.parameters, [&](const Record& record, const Definition& definition) {
              ++count;
              before = record.seq;
              take(record, definition);
            });
  }
  return is_live && !is_emptied_between(*latest, end_seq);
}

bool LiveRows::is_emptied_between(uint64_t first_seq, uint64_t end_seq) {
  return !select_rows(
              target_,
              fmt::format("SELECT 1 FROM {} WHERE {} AND _op <> 'gap' AND _seq + 0 BETWEEN ? AND ? LIMIT 1",
                          target_.quote(table_.name), marks_condition(target_, table_)),
              std::array{target::count_value(first_seq), target::count_value(end_seq - 1)})
              .empty();
}

}  // namespace trailkeep::history
