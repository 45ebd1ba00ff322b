#pragma once

#include <functional>
#include <memory>

#include "file_facts.h"
#include "gzip_file.h"
#include "trail_folder.h"

namespace trailkeep::trail {

// Reads the records of one file, which may be growing, through a window.
//
// The window never vouches for the disk. Each refill reads again the header, the last whole record and any
// half record behind it, and continues only if the first two are what they were.
class TrailFile {
 public:
  enum class Next : uint8_t {
    Record,
    End,
    HalfRecord,
    Changed,  // what was read is no longer in the file
  };

  // Null if there is no such file, or it has no whole header yet. `hold_bytes` bounds hold_from().
  static std::unique_ptr<TrailFile> open(TrailFolder& folder, uint32_t seqno, Definitions& definitions,
                                         size_t hold_bytes);
  // A second reader, which shares what the first has learned. Null if that file is no longer there.
  static std::unique_ptr<TrailFile> open_again(TrailFolder& folder, std::shared_ptr<FileFacts> facts);

  // The record is valid until the next call. Throws Error(Data) at damage, and stays there.
  Next next(Record& record);

  // The same, but damage before `rba` is skipped, up to the next whole record or at most to `rba`.
  // Nothing if that has happened. Metadata within the damage is lost.
  std::optional<Next> next_passing_damage(Record& record, uint64_t rba);

  // Moves to the end of a record that has been passed, or to the first record, and forgets the window. False
  // if no record ends there now, or the file's identity has changed.
  bool go_back(uint64_t rba);
  // Moves to where a record is said to start, skipping any metadata on the way.
  void jump(uint64_t rba);

  // Keeps the bytes from `rba` on in the window for as long as they fit.
  void hold_from(uint64_t rba) { hold_from_ = rba; }
  // The bytes from there to position(), if they were kept.
  std::optional<std::string_view> held() const;

  uint64_t position() const { return position_; }
  // Of the record that ends at position(); 0 before the first.
  uint64_t last_record_hash() const;
  uint64_t size() { return source_->size(); }
  // Whether its header or its compression shows that it once had more than was read, at End or HalfRecord.
  bool is_cut_short() const;
  const std::shared_ptr<FileFacts>& facts() const { return facts_; }

  // Called after each read that brought something new.
  std::function<void()> on_read;

 private:
  enum class Refill : uint8_t { More, Nothing, Changed };

  TrailFile(TrailFolder& folder, TrailFolder::Opened opened, size_t hold_bytes);
  void adopt(TrailFolder::Opened opened);
  std::optional<FileHeader> read_header();
  bool follow_name();
  bool header_is_unchanged();
  Framing frame(Record& record);
  uint64_t next_whole_record(uint64_t limit);
  void slide_window();
  Refill refill();
  char* at(uint64_t rba) const { return window_.get() + (rba - window_start_); }

  TrailFolder* folder_;
  std::unique_ptr<ReadableFile> source_;
  GzipFile* gzip_ = nullptr;  // the source, if it is compressed
  std::string path_;
  std::shared_ptr<FileFacts> facts_;

  size_t hold_bytes_;
  std::unique_ptr<char[]> window_;
  uint64_t window_start_ = 0;
  uint64_t window_end_ = 0;
  uint64_t position_ = 0;
  size_t last_record_bytes_ = 0;
  uint64_t hold_from_ = UINT64_MAX;
  int damaged_places_ = 0;
};

}  // namespace trailkeep::trail
