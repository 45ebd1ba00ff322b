#pragma once

#include <functional>
#include <string>

#include "trailkeep/params/extract_spec.h"
#include "trailkeep/trail/worker_control.h"

// PostgreSQL's logical replication, into a trail.
namespace trailkeep::capture {

// One attempt. It ends by an Error, by WorkerControl::Stopped, or with `once` when it has read up to where
// the source was at the start. After any of these, and after a kill, it can be called again.
void extract(const params::ExtractSpec& group, bool once, trail::WorkerControl& worker);

struct SourceCheck {
  std::vector<std::string> tables;  // that would be captured
  std::vector<std::string> notes;
};

// Throws what the source lacks, and changes nothing.
SourceCheck check_source(const params::ExtractSpec& group);

// Nothing if the group has no slot.
std::optional<uint64_t> retained_wal_bytes(const params::ExtractSpec& group);

// Drops the group's slot and publication. The trail stays.
void remove_from_source(const params::ExtractSpec& group);

// Calls `use` while other sessions can take up the snapshot, which holds just the transactions up to `csn`.
void export_snapshot(const params::ExtractSpec& group,
                     const std::function<void(const std::string& snapshot, const std::string& csn)>& use);

}  // namespace trailkeep::capture
