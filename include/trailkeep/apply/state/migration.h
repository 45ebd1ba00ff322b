#pragma once

#include "trailkeep/apply/state/known_maps.h"
#include "trailkeep/history/store.h"

// From the formats of earlier releases to this one's (docs/formats.md). It is the only code of this layer
// that reads the text in which format 1 kept some of a group's state.
namespace trailkeep::apply {

class BindingReview;

// What it takes to find the definitions that a group's tables had at its checkpoint.
struct TrailAtCheckpoint {
  BindingReview& review;
  const mapping::Environment& environment;
  history::Store& history;
  std::optional<trail::Cursor> cursor;
};

// Outside a transaction, with the group's lock, and before its maps are stored again. If they are of format
// 1, this writes in one commit all that format 2 keeps in `bindings`: the group's loads and, given its trail,
// its definitions. Until the maps have been stored it may be repeated.
void migrate(target::Target& target, const std::string& group,
             const std::optional<TrailAtCheckpoint>& trail = {});

// Completes a row of `maps` for any reader. What it does not say of its selection is taken at its widest.
KnownMap from_format_1(KnownMap map, const std::string& split_at);

}  // namespace trailkeep::apply
