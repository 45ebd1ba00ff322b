#pragma once

#include <vector>

#include "trailkeep/base/error.h"
#include "trailkeep/mapping/expression.h"
#include "trailkeep/mapping/range_split.h"

namespace trailkeep::mapping {

// A filter needs a column that the trail did not carry, or its result is INVALID.
class UndecidedFilter : public RowError {
 public:
  UndecidedFilter(const params::Location& location, Expression::Verdict verdict);
};

bool includes(const params::Operations& operations, trail::Change::Kind kind);

// A map's WHERE and FILTERs.
class Selection {
 public:
  explicit Selection(Scope& scope);

  bool empty() const { return conditions_.empty(); }
  // Throws UndecidedFilter, the RowError that a filter raises, or Error(Data) if @RANGE lacks a column.
  bool passes(trail::Change::Kind kind, const RowContext& context) const;

  const RangeShare& share() const { return share_; }
  // For a table that follows rows from change to change. Throws Error(Data) unless the row is known to be in
  // one range before and after.
  void require_one_range(trail::Change::Kind kind, const RowContext& old, const RowContext& current) const;

 private:
  void require_range_columns(const RowContext& context) const;

  const Scope& scope_;
  RangeShare share_;
  std::vector<std::pair<params::Filter, Expression>> conditions_;
};

}  // namespace trailkeep::mapping
