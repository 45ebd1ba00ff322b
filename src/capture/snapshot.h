#pragma once

#include "journal.h"

namespace trailkeep::capture {

// Writes the table's rows, as the view shows them, as one transaction. If the trail may have had a table of
// this name, a truncate comes first.
void copy_table(const params::GroupSpec& group, ConsistentView& view, Instant taken_at, TableId id,
                const SourceTable& source, Journal& journal, trail::Feed& feed);

}  // namespace trailkeep::capture
