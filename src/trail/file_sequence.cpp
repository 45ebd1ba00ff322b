#include "file_sequence.h"

#include "trailkeep/base/log.h"

namespace trailkeep::trail {

FileSequence::FileSequence(FileSystem& files, const BrowseOptions& options, Definitions& definitions)
    : definitions_(definitions), follow_(options.follow) {
  for (const std::string& name : options.trails) {
    Trail& trail = trails_.emplace_back(Trail{TrailFolder(files, name)});
    // Named files are taken at their word, so that a long list of them costs no listing each.
    if (!trail.folder.take_as_one_file()) trail.next_seqno = options.first_seqno;
    list_rest(trail);
    if (trail.numbers.empty() && !(follow_ && &name == &options.trails.back())) {
      fail(errors::kTrailMissing, "there is no trail file {}, nor one that has this prefix and a number{}",
           name, trail.next_seqno > 0 ? fmt::format(" of {} or more", trail.next_seqno) : "");
    }
  }
}

void FileSequence::list_rest(Trail& trail) {
  for (const uint32_t seqno : trail.folder.stands_alone() ? std::vector<uint32_t>{0} : trail.folder.list()) {
    if (seqno >= trail.next_seqno) trail.numbers.push_back(seqno);
  }
}

std::unique_ptr<TrailFile> FileSequence::open_next() {
  while (current_ < trails_.size()) {
    Trail& trail = trails_[current_];
    const bool followed = follow_ && current_ + 1 == trails_.size();
    if (followed && trail.numbers.empty()) list_rest(trail);
    if (trail.numbers.empty()) {
      if (followed) break;
      ++current_;
      continue;
    }

    const uint32_t seqno = trail.numbers.front();
    auto file = TrailFile::open(trail.folder, seqno, definitions_, 0);
    if (!file && followed && trail.numbers.size() == 1) {
      trail.numbers.clear();
      break;
    }
    if (trail.started && seqno != trail.next_seqno) {
      log::warn("the trail has a gap: the files from {} on are missing, up to {}",
                trail.folder.path_of(trail.next_seqno), trail.folder.path_of(seqno));
    }
    trail.numbers.pop_front();
    trail.next_seqno = seqno + 1;
    trail.started = true;
    if (file) return file;
    log::warn("{} has no whole header yet", trail.folder.path_of(seqno));
  }
  return nullptr;
}

}  // namespace trailkeep::trail
