#pragma once

#include <map>

#include "state.h"
#include "trailkeep/trail/worker_control.h"

namespace trailkeep::capture {

// The last whole transactions of an extract's trail, to compare with what the source's log has now.
struct TrailEnd {
  // Whether the trail would have a change to the table at this CSN, and does not.
  bool lacks(TableId id, Lsn csn) const;

  Lsn highest_csn = 0;
  std::optional<Commit> last_commit;
  Lsn no_change_after = UINT64_MAX;  // only snapshots and gaps follow
  std::map<TableId, Lsn> snapshots;
};

// Reads back as far as the last commit, or else as far as a CSN of at most `enough`. What is damaged or
// purged is left out.
TrailEnd read_trail_end(const std::string& trail, Lsn enough, const trail::WorkerControl& worker);

// By their names in the trail, the tables that do not end in a gap there, each with its last change or
// snapshot. Reads all files.
std::map<std::string, Moment> tables_in_trail(const params::ExtractSpec& group,
                                              const trail::WorkerControl& worker);

}  // namespace trailkeep::capture
