#include "trailkeep/mapping/selection.h"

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

Selection::Selection(Scope& scope) {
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
  if (undecided != nullptr) throw UndecidedFilter(undecided->condition.location);
  return true;
}

}  // namespace trailkeep::mapping
