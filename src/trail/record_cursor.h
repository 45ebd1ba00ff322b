#pragma once

#include <span>

#include "trail_file.h"

namespace trailkeep::trail {

// The part of a transaction that lies in one file.
struct FileSpan {
  std::shared_ptr<FileFacts> file;
  uint64_t from = 0;
  uint64_t to = 0;
  uint64_t last_record_hash = 0;
};

// Goes over the records of a transaction that has been scanned: in the scan's window if it is still there,
// and otherwise on disk.
class RecordCursor {
 public:
  explicit RecordCursor(TrailFolder& folder) : folder_(folder) {}

  // `held` has the bytes of a transaction of one stretch. Both must outlive the replay.
  void start(std::span<const FileSpan> spans, std::optional<std::string_view> held);
  // Gives only transactional records. Throws Error(Temporary) if the disk no longer has what was scanned.
  bool next(Record& record);

 private:
  void read_held(Record& record);
  void read_again(Record& record);

  TrailFolder& folder_;
  std::span<const FileSpan> spans_;  // the current one and those after it
  std::optional<std::string_view> held_;
  uint64_t position_ = 0;
  std::unique_ptr<TrailFile> file_;
};

}  // namespace trailkeep::trail
