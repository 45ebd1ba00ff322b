#pragma once

#include "columns.h"
#include "surveyor.h"

namespace trailkeep::capture {

// Writes tables' rows as a view shows them.
struct Snapshots {
  // As one transaction, behind the record that begins a load.
  void copy(TableId id, const SourceTable& source);

  const params::GroupSpec& group;
  ConsistentView& view;
  Instant taken_at;
  Journal& journal;
  Surveyor& surveyor;
  trail::Feed& feed;
  Types types;
};

}  // namespace trailkeep::capture
