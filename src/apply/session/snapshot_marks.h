#pragma once

#include "routing/binding_review.h"
#include "rows/row_output.h"
#include "trailkeep/apply/audit.h"
#include "trailkeep/apply/checkpoint.h"

namespace trailkeep::apply {

// Acts on the two marks of our own extract: the record that begins a table's snapshot, and the one that opens
// a gap in what is known of it.
struct SnapshotMarks {
  // Throws Error(Config) if a replica holds rows that are not known to be ours, and its map does not say what
  // to do with them; or if it holds rows, and changes after the snapshot are to be skipped.
  void apply(Route& route, const mapping::Plan::Input& input) const;

  const params::ReplicatSpec& group;
  const StartPoint& start;
  Sender& sender;
  RowOutput& output;
  AuditTable& audit;
  Router& router;
  BindingReview& review;
  history::Store& history;
};

// For `check`: throws as a snapshot would now, for the rows that a bound replica holds.
void check_snapshot(const params::ReplicatSpec& group, target::Target& target, const Route& route,
                    Bindings& bindings);

}  // namespace trailkeep::apply
