#pragma once

#include "view_sql.h"

// The rules of gaps.cpp, as parts of the views and functions.
namespace trailkeep::history {

// For the last step of the versions query, which has a version `v`, its row `h` and the row `z` that ends it.
struct VersionsInGaps {
  std::string joins;
  std::string is_known;  // empty, or ends in AND
  std::string valid_to = "v.valid_to";
  std::string to_csn = "z._csn";
};
VersionsInGaps versions_in_gaps(const target::Target& target, const HistoryTable& table, ViewEdition edition);

// A condition that fails the query while a gap is open. Empty, or ends in AND.
std::string has_no_open_gap(const target::Target& target, const HistoryTable& table, ViewEdition edition);

// PL/pgSQL that raises an error inside a gap, once _cut is set. `csn` is the rank of the CSN that is asked
// for, or empty if $1 is a time.
std::string refuse_in_gap(const target::Target& target, const HistoryTable& table, ViewEdition edition,
                          std::string_view csn);

}  // namespace trailkeep::history
