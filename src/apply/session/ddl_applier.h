#pragma once

#include "routing/binding_review.h"
#include "rows/row_output.h"
#include "trailkeep/apply/ddl_reach.h"

namespace trailkeep::apply {

// Follows what a DDL record does to rows. The statement itself is never run.
//
//   The source's table     Managed history   Replica                            Your own history table
//   is truncated           a truncate        a truncate                         a truncate's mark
//   is dropped, renamed    a truncate        stops when the name is used again  nothing
//   loses or gains rows    a gap             stops                              a warning
struct DdlApplier {
  // Its transaction must be the first of its commit.
  void apply(const mapping::Plan::Input& input) const;

  const mapping::Environment& environment;
  Sender& sender;
  RowOutput& output;
  Router& router;
  BindingReview& review;
  history::Store& history;
  Tallies& tallies;

 private:
  bool is_known_to_spare_tables(const trail::DdlEffect& effect, Position position) const;
  bool was_excluded(const TableName& table) const;
  void note_added_column(const DdlReach& reach) const;
  void note_column_change(const DdlReach& reach) const;
  void note_source_state(const DdlReach& reach) const;
  void apply_to_own_table(const DdlReach& reach, const mapping::Plan::Input& input) const;
  void mark_truncate(const DdlReach& reach, const mapping::Plan::Input& input) const;
  void truncate(const DdlReach& reach) const;
  mapping::Counts& counts_of(const DdlReach& reach) const;
};

}  // namespace trailkeep::apply
