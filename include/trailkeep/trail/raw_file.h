#pragma once

#include <memory>
#include <optional>
#include <string>

#include "trailkeep/base/files.h"
#include "trailkeep/trail/file_header.h"

namespace trailkeep::trail {

// One file of a trail as bytes, for copying. A compressed one is expanded.
struct RawFile {
  std::string path;  // without .gz
  std::unique_ptr<ReadableFile> content;
  FileHeader header;

  // Shorter than `length` only where the file ends.
  std::string read(uint64_t offset, size_t length) const;
};

// Nothing if the bytes are only a part of one. Throws Error(Data) if they are anything else.
std::optional<FileHeader> header_at_start_of(std::string_view bytes);

// Nothing if there is no such file, or it has no whole header yet. Throws Error(Data) if it is no trail file.
std::optional<RawFile> open_raw_file(FileSystem& files, const std::string& trail, uint32_t seqno);

}  // namespace trailkeep::trail
