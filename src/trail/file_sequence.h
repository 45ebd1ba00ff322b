#pragma once

#include <deque>

#include "trail_file.h"
#include "trailkeep/trail/browser.h"

namespace trailkeep::trail {

// The files that a user named, one after another.
class FileSequence {
 public:
  FileSequence(FileSystem& files, const BrowseOptions& options, Definitions& definitions);

  // Null if there is no more, or none yet.
  std::unique_ptr<TrailFile> open_next();

 private:
  struct Trail {
    TrailFolder folder;
    std::deque<uint32_t> numbers;  // listed, and not yet opened
    uint32_t next_seqno = 0;
    bool started = false;
  };

  static void list_rest(Trail& trail);

  Definitions& definitions_;
  bool follow_;
  std::vector<Trail> trails_;
  size_t current_ = 0;
};

}  // namespace trailkeep::trail
