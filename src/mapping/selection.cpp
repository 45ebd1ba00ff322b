#include "trailkeep/mapping/selection.h"

#include <algorithm>

namespace trailkeep::mapping {

UndecidedFilter::UndecidedFilter(const params::Location& location, Expression::Verdict verdict)
    : RowError(
          Cause::BadValue,
          fmt::format("the filter at {} {}", location.text(),
                      verdict == Expression::Verdict::Invalid
                          ? "is INVALID for this row: a value is not the number or time that it needs"
                          : "needs a column that the trail did not carry; have the source log the column, "
                            "or say with @PRESENT or @ABSENT what becomes of such a change")) {}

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
  std::optional<std::pair<const params::Filter*, Expression::Verdict>> undecided;
  for (const auto& [filter, condition] : conditions_) {
    if (!includes(filter.tested, kind)) continue;
    const Expression::Verdict verdict = condition.test(context);
    if (verdict == Expression::Verdict::Pass) continue;
    if (verdict == Expression::Verdict::NeedsAbsentColumn ||
        (verdict == Expression::Verdict::Invalid && !filter.raise_error)) {
      undecided = {&filter, verdict};
      continue;
    }
    if (!filter.raise_error) return false;
    throw RowError(RowError::Cause::Raised,
                   fmt::format("the filter at {} raised error {}", filter.condition.location.text(),
                               *filter.raise_error),
                   std::to_string(*filter.raise_error));
  }
  if (!undecided) return true;
  // Under an error policy every group would pass it over.
  require_range_columns(context);
  throw UndecidedFilter(undecided->first->condition.location, undecided->second);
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
