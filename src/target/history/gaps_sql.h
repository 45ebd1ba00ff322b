#pragma once

#include "versions_sql.h"

// The rules of history/reading/gaps.cpp, as parts of the views and functions.
namespace trailkeep::target {

// For the last step of the versions query, which has a version `v`, its row `h` and the row `z` that ends it.
struct VersionsInGaps {
  std::string joins;
  std::string is_known;  // empty, or ends in AND
  std::string valid_to = "v.valid_to";
  std::string to_csn = "z._csn";
};
VersionsInGaps versions_in_gaps(const ViewSource& source);

// A condition that fails the query while a gap is open. Empty, or ends in AND.
std::string has_no_open_gap(const ViewSource& source);

// A query with a row for each outage, and for the time before the first snapshot, whose since_csn is NULL.
std::string outages_sql(const ViewSource& source);

// The rows that start or end the gap of a statement.
inline constexpr std::string_view kStatementMarks =
    "(_op IN ('truncate', 'load') OR _op = 'gap' AND _image = 'before')";

}  // namespace trailkeep::target
