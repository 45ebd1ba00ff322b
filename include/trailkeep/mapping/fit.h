#pragma once

#include "trailkeep/mapping/counts.h"
#include "trailkeep/params/group_spec.h"
#include "trailkeep/value/table_schema.h"
#include "trailkeep/value/value.h"

namespace trailkeep::mapping {

// Makes values fit target columns, so that the database has nothing left to cut, round or guess.
class Fitter {
 public:
  // `trail_zone` is the source database's, which the group may overrule.
  explicit Fitter(const params::GroupSpec& group, std::string_view trail_zone = {});

  // The value as its column takes it, with its bytes in `arena`. Absent and NULL pass. A fraction beyond the
  // column's scale goes, and is counted; any other loss is a RowError that names the column.
  Value fit(const Value& value, const TargetColumn& column, Arena& arena, Counts& counts) const;

 private:
  Value fit_text(const Value& value, const ColumnType& type, Arena& arena, Counts& counts) const;
  Value fit_time(const Value& value, const ColumnType& type, Counts& counts) const;

  bool backslashes_are_escaped_;  // by the decoder
  bool escape_nul_;
  std::optional<TimeZone> source_zone_;
};

// Why some value of type `source` might not fit `target`, or might be rounded; empty if all fit.
std::string possible_loss(const ColumnType& source, const ColumnType& target);

}  // namespace trailkeep::mapping
