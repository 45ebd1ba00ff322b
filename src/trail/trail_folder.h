#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trailkeep/base/files.h"

namespace trailkeep::trail {

inline constexpr std::string_view kGzipSuffix = ".gz";

// Shorter than `length` only where the file ends.
std::string read_range(ReadableFile& file, uint64_t offset, size_t length);

std::string numbered_path(std::string_view trail, uint32_t seqno, bool nine_digits);

// The names of a trail's files: a prefix, nine or six digits, and perhaps `.gz`. If no file has such a name
// and the prefix itself names one, that stands alone, as number 0.
class TrailFolder {
 public:
  struct Opened {
    std::unique_ptr<ReadableFile> file;  // as it is on disk; null if there is none
    std::string path;
  };

  TrailFolder(FileSystem& files, std::string trail) : files_(&files), trail_(std::move(trail)) {}

  // The numbers of the files that are there now, rising.
  std::vector<uint32_t> list();
  // Does not list the folder, once a file has been seen. A plain file wins over its compressed copy, which
  // may be half made.
  Opened open(uint32_t seqno);
  // The path that the file has, or would have.
  std::string path_of(uint32_t seqno);

  // Makes the prefix stand alone, with no listing, if it is the path of a file.
  bool take_as_one_file();

  bool found_a_file() { return seen_a_file_ || !list().empty(); }
  bool stands_alone() const { return stands_alone_; }

 private:
  FileSystem* files_;
  std::string trail_;
  bool seen_a_file_ = false;
  bool stands_alone_ = false;
  bool nine_digits_ = true;  // in the last name seen
};

}  // namespace trailkeep::trail
