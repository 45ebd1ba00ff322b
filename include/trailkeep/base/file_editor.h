#pragma once

#include <cstdint>

#include "trailkeep/base/descriptor.h"

namespace trailkeep {

// Changes an existing file in place. Failures throw Error, as in files.h.
//
// When a sync fails, Linux marks the bytes as written, and may keep them in its cache. Reads then find them
// and the next sync succeeds, though the disk has nothing. So what follows the last good sync counts only
// once it has been written again, or cut off.
class FileEditor {
 public:
  explicit FileEditor(std::string path);

  void write_at(uint64_t offset, std::string_view bytes);
  // Writes what reads find there, up to the file's end. Other readers see no change.
  void write_again_from(uint64_t offset);
  void cut_to(uint64_t size);
  void sync();

 private:
  std::string path_;
  Descriptor descriptor_;
};

}  // namespace trailkeep
