#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trailkeep/base/files.h"

namespace trailkeep::trail {

struct ListedFile {
  uint32_t seqno = 0;
  std::string path;
};

// A trail's files from `first_seqno` on, in order. It is safe beside a Reader on another thread.
std::vector<ListedFile> list_trail(FileSystem& files, const std::string& trail, uint32_t first_seqno = 0);

// The number of the trail's oldest file; above 0, earlier ones have been purged.
inline uint32_t oldest_seqno(FileSystem& files, const std::string& trail) {
  const std::vector<ListedFile> listed = list_trail(files, trail);
  return listed.empty() ? 0 : listed.front().seqno;
}

}  // namespace trailkeep::trail
