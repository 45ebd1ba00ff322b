#include "trailkeep/trail/raw_file.h"

#include "gzip_file.h"
#include "header_codec.h"
#include "record.h"
#include "trail_folder.h"

namespace trailkeep::trail {

std::string RawFile::read(uint64_t offset, size_t length) const {
  return read_range(*content, offset, length);
}

std::optional<FileHeader> header_at_start_of(std::string_view bytes) { return parse_file_header(bytes); }

std::optional<RawFile> open_raw_file(FileSystem& files, const std::string& trail, uint32_t seqno) {
  TrailFolder folder(files, trail);
  TrailFolder::Opened opened = folder.open(seqno);
  if (!opened.file) return std::nullopt;
  if (folder.stands_alone())
    fail(errors::kParameters, "{} is one file; name a trail's folder and prefix", trail);
  RawFile file{opened.path, std::move(opened.file)};
  if (file.path.ends_with(kGzipSuffix)) {
    file.content = std::make_unique<GzipFile>(std::move(file.content), file.path);
    file.path.resize(file.path.size() - kGzipSuffix.size());
  }
  const std::string start = file.read(0, kMaxRecordBytes);
  try {
    std::optional<FileHeader> header = parse_file_header(start);
    if (!header) return std::nullopt;
    file.header = std::move(*header);
  } catch (const Error& error) {
    fail(errors::kTrailDamaged, "{}, RBA 0: {}", opened.path, error.what());
  }
  return file;
}

}  // namespace trailkeep::trail
