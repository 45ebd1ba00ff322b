#pragma once

#include <optional>
#include <string>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/trail/reader.h"

// A file number means something only in the trail that it was read in, and a trail can be begun again.
namespace trailkeep::apply {

// Empty if there is no such file, or its header cannot be read.
std::string identity_of_file(FileSystem& files, const std::string& path);

enum class CheckpointMatch {
  Same,      // the file is the one that was read
  Unproven,  // the cursor was set before its file was written
  Replaced,
  Missing,
};

// Whether a cursor belongs to the trail on disk, wherever that has been moved. `path` is of its file.
CheckpointMatch match_checkpoint(FileSystem& files, const std::string& path, const trail::Cursor& cursor);

// If the checkpoint's file is replaced or missing: where work that it has not seen begins in the lower files.
std::optional<Position> unread_work_below(const params::ReplicatSpec& group, FileSystem& files,
                                          const Checkpoint& checkpoint);

// Throws Error(Data), with the `alter` to it, if continuing with `next` would leave such work behind.
void refuse_trail_begun_again(const params::ReplicatSpec& group, FileSystem& files,
                              const trail::Reader& reader, const Checkpoint& checkpoint,
                              const trail::Transaction& next);

}  // namespace trailkeep::apply
