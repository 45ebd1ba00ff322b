#include "trailkeep/trail/listing.h"

#include "trail_folder.h"

namespace trailkeep::trail {

std::vector<ListedFile> list_trail(FileSystem& files, const std::string& trail, uint32_t first_seqno) {
  TrailFolder folder(files, trail);
  std::vector<ListedFile> listed;
  for (const uint32_t seqno : folder.list()) {
    if (seqno >= first_seqno) listed.push_back({seqno, folder.path_of(seqno)});
  }
  return listed;
}

}  // namespace trailkeep::trail
