#pragma once

#include <vector>

#include "trailkeep/base/error.h"
#include "trailkeep/mapping/expression.h"

namespace trailkeep::mapping {

// A filter needs a column that the trail did not carry. As in GoldenGate, the change is discarded.
class UndecidedFilter : public RowError {
 public:
  explicit UndecidedFilter(const params::Location& location);
};

bool includes(const params::Operations& operations, trail::Change::Kind kind);

// A map's WHERE and FILTERs.
class Selection {
 public:
  explicit Selection(Scope& scope);

  bool empty() const { return conditions_.empty(); }
  // Throws UndecidedFilter, or the RowError that a filter raises.
  bool passes(trail::Change::Kind kind, const RowContext& context) const;

 private:
  std::vector<std::pair<params::Filter, Expression>> conditions_;
};

}  // namespace trailkeep::mapping
