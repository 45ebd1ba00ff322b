#pragma once

#include "column_map.h"
#include "trailkeep/mapping/plan.h"

namespace trailkeep::mapping {

PlanOutline outline_of(const Scope& scope, const ColumnMap& columns, const TableSchema& target);

}  // namespace trailkeep::mapping
