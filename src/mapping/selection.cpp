#include "trailkeep/mapping/selection.h"

#include <algorithm>

namespace trailkeep::mapping {

UndecidedFilter::UndecidedFilter(const params::Location& location)
    : RowError(Cause::BadValue,
               fmt::format("the filter at {} needs a column that the trail did not carry", location.text())) {
}

bool includes(const params::Operations& operations, trail::Change::Kind kind) {
  switch (kind) {
    case trail::Change::Kind::Insert: return operations.inserts;
    case trail::Change::Kind::Update: return operations.updates;
    case trail::Change::Kind::Delete: return operations.deletes;
    default: return false;
  }
}

Selection::Selection(Scope& scope) : scope_(scope), share_(range_share_of(*scope.map)) {
  const auto add = [&](const params::Filter& filter) {
    conditions_.emplace_back(filter, Expression(filter.condition, scope));
  };
  if (scope.map->where) add({.condition = *scope.map->where});
  for (const params::Filter& filter : scope.map->filters) add(filter);
}

bool Selection::passes(trail::Change::Kind kind, const RowContext& context) const {
  const params::Filter* undecided = nullptr;
  for (const auto& [filter, condition] : conditions_) {
    if (!includes(filter.tested, kind)) continue;
    const Expression::Verdict verdict = condition.test(context);
    if (verdict == Expression::Verdict::NeedsAbsentColumn) undecided = &filter;
    if (verdict != Expression::Verdict::Fail) continue;
    if (!filter.raise_error) return false;
    throw RowError(RowError::Cause::Raised,
                   fmt::format("the filter at {} raised error {}", filter.condition.location.text(),
                               *filter.raise_error),
                   std::to_string(*filter.raise_error));
  }
  if (undecided == nullptr) return true;
  // Every group would discard it.
  require_range_columns(context);
  throw UndecidedFilter(undecided->condition.location);
}

void Selection::require_range_columns(const RowContext& context) const {
  for (const size_t column : scope_.range_columns) {
    if (!context.row[column].is_absent()) continue;
    fail(ExitCode::Data,
         "the trail did not carry column {}, so @RANGE cannot tell which group the change is for; split by "
         "columns that every change has, such as the key",
         scope_.source->columns[column].name);
  }
}

void Selection::require_one_range(trail::Change::Kind kind, const RowContext& old,
                                  const RowContext& current) const {
  require_range_columns(old);
  const auto changes = [&](size_t column) { return !same_value(old.row[column], current.row[column]); };
  if (kind != trail::Change::Kind::Update || std::ranges::none_of(scope_.range_columns, changes) ||
      passes(kind, old) == passes(kind, current))
    return;
  fail(ExitCode::Data,
       "the update moves a row to another range, and no group can follow it there; apply this table with one "
       "group, or split it by columns that never change");
}

}  // namespace trailkeep::mapping
