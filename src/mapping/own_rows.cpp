#include "trailkeep/mapping/own_rows.h"

#include <algorithm>

#include "column_map.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/value/names.h"

namespace trailkeep::mapping {
namespace {

// A filter that tests each record has passed the newest values of each row, too.
params::MapSpec selecting_rows(params::MapSpec map) {
  map.filter_each = params::MapSpec::FilterEach::Row;
  return map;
}

bool is_copied_exactly(const ColumnSource& from, const ColumnType& source, const ColumnType& target) {
  using Family = ColumnType::Family;
  const auto is_exact_number = [](const ColumnType& type) {
    return type.family == Family::Integer || type.family == Family::Decimal;
  };
  if (source.family == Family::Text) return target.family == Family::Text && (source.padded || !from.trim);
  const bool may_lose_digits =
      from.fitting.excess == Fitting::Excess::Round || from.fitting.excess == Fitting::Excess::Truncate;
  return is_exact_number(source) && is_exact_number(target) && !may_lose_digits;
}

bool is_in_a_key(uint16_t column, const ColumnMap& columns, const TableSchema& table) {
  const auto has_it = [&](const ColumnList& key) { return std::ranges::count(key, column) > 0; };
  return has_it(columns.key.columns) || std::ranges::any_of(table.unique_keys, has_it);
}

}  // namespace

OwnRows::OwnRows(const Environment& environment, const params::MapSpec& map, const trail::TableDef& source,
                 const TableSchema& table)
    : map_(selecting_rows(map)),
      scope_(make_scope(environment, map_, source)),
      selection_(scope_),
      row_(source.columns.size()),
      no_values_(source.columns.size()) {
  const bool filter_reads_only_row = scope_.lookup_results.empty() && !selection_.row_inputs().has_range;
  const ColumnMap columns = resolve_columns(scope_, table);
  for (size_t i = 0; filter_reads_only_row && i < table.columns.size(); ++i) {
    const ColumnSource& from = columns.sources[i];
    if (!from.column || std::ranges::count(selection_.row_inputs().columns, *from.column) == 0 ||
        !is_copied_exactly(from, trail::type_of(source.columns[*from.column]), table.columns[i].type))
      continue;
    filter_columns_.push_back(static_cast<uint16_t>(i));
    their_sources_.push_back(*from.column);
  }

  const Fitter fitter(*environment.group, source.time_zone);
  for (const params::Assignment& assignment : map_.colmap) {
    const auto column = static_cast<uint16_t>(find_by_name(table.columns, assignment.name).value());
    const std::optional<Expression>& expression = columns.sources[column].expression;
    const Inputs inputs = inputs_of(assignment.value, scope_);
    if (!expression || !inputs.columns.empty() || inputs.reads_lookup || inputs.reads_record ||
        !is_in_a_key(column, columns, table))
      continue;
    Counts uncounted;
    Fitting how = columns.sources[column].fitting;
    const Value computed = expression->evaluate(context(arena_), &how.meaning);
    const Value value = fitter.fit(computed, table.columns[column], arena_, uncounted, how);
    if (value.is_present()) constants_.push_back({column, value.kept_in(arena_)});
  }
}

RowContext OwnRows::context(Arena& arena) const {
  return {.transaction = &no_transaction_,
          .record = &no_record_,
          .row = row_,
          .raw_row = no_values_,
          .before = no_values_,
          .after = no_values_,
          .arena = &arena};
}

bool OwnRows::filter_rejects(std::span<const Value> values) {
  for (size_t i = 0; i < their_sources_.size(); ++i) row_[their_sources_[i]] = values[i];
  Arena arena;
  const RowContext row = context(arena);
  return selection_.match(row, row) == Selection::Match::Out;
}

}  // namespace trailkeep::mapping
