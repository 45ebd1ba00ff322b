#include "gzip_file.h"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "trail_folder.h"
#include "trailkeep/base/error.h"

namespace trailkeep::trail {
namespace {

constexpr size_t kMaxWaypoints = 64;
constexpr size_t kInflateChunkBytes = size_t{64} << 10;
// A run of one byte reaches 1,030. Records of 64 KiB of blanks stay below this, since their heads differ.
constexpr uint64_t kMaxRatio = 900;
constexpr uint64_t kBytesAtAnyRatio = uint64_t{1} << 20;
constexpr int kGzipWindowBits = MAX_WBITS + 16;

}  // namespace

class GzipFile::Inflater {
 public:
  explicit Inflater(GzipFile& file) : file_(file) {
    if (inflateInit2(&stream_, kGzipWindowBits) != Z_OK) throw std::bad_alloc();
  }
  Inflater(Inflater& other)
      : file_(other.file_),
        consumed_(other.consumed_),
        produced_(other.produced_),
        finished_(other.finished_) {
    if (inflateCopy(&stream_, &other.stream_) != Z_OK) throw std::bad_alloc();
    stream_.avail_in = 0;
  }
  ~Inflater() { inflateEnd(&stream_); }

  uint64_t consumed() const { return consumed_; }
  uint64_t produced() const { return produced_; }
  bool finished() const { return finished_; }

  // 0 when the compressed bytes have run out.
  size_t read(std::span<char> into) {
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out > 0 && step()) {
    }
    produced_ += into.size() - stream_.avail_out;
    return into.size() - stream_.avail_out;
  }

 private:
  bool step() {
    if (stream_.avail_in == 0) {
      input_.resize(kInflateChunkBytes);
      stream_.avail_in = static_cast<uInt>(file_.compressed_->read_at(consumed_, input_));
      stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
    }
    if (finished_) {  // another member may follow
      if (stream_.avail_in == 0) return false;
      inflateReset(&stream_);
    }
    const uInt offered = stream_.avail_in;
    const int result = inflate(&stream_, Z_NO_FLUSH);
    consumed_ += offered - stream_.avail_in;
    finished_ = result == Z_STREAM_END;
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result == Z_BUF_ERROR) return false;
    if (result != Z_OK && !finished_) {
      fail(errors::kTrailDamaged, "{}: damaged gzip data: {}", file_.path_,
           stream_.msg ? stream_.msg : "unknown");
    }
    return true;
  }

  GzipFile& file_;
  z_stream stream_{};
  std::vector<char> input_;
  uint64_t consumed_ = 0;
  uint64_t produced_ = 0;
  bool finished_ = false;
};

GzipFile::GzipFile(std::unique_ptr<ReadableFile> compressed, std::string path)
    : compressed_(std::move(compressed)),
      path_(std::move(path)),
      checker_(std::make_unique<Inflater>(*this)),
      reader_(std::make_unique<Inflater>(*this)) {
  waypoints_.push_back(std::make_unique<Inflater>(*this));
}

GzipFile::~GzipFile() = default;

size_t GzipFile::read_at(uint64_t offset, std::span<char> into) {
  const auto after = std::ranges::partition_point(
      waypoints_, [&](const auto& point) { return point->produced() <= offset; });
  Inflater& nearest = **std::prev(after);
  if (reader_->produced() > offset || reader_->produced() < nearest.produced()) {
    reader_ = std::make_unique<Inflater>(nearest);
  }
  std::array<char, kInflateChunkBytes> skipped;
  while (reader_->produced() < offset) {
    const size_t wanted = std::min<uint64_t>(skipped.size(), offset - reader_->produced());
    if (reader_->read({skipped.data(), wanted}) == 0) return 0;
  }
  return reader_->read(into);
}

uint64_t GzipFile::size() {
  std::array<char, kInflateChunkBytes> skipped;
  while (checker_->read(skipped) > 0) {
    if (checker_->produced() > kMaxContentBytes) {
      fail(errors::kTrailOverLimit, "{} expands to more than {} GiB, the limit for a compressed trail file",
           path_, kMaxContentBytes >> 30);
    }
    if (checker_->produced() > kBytesAtAnyRatio + kMaxRatio * checker_->consumed()) {
      fail(errors::kTrailOverLimit, "{} expands more than {} times, the limit for a compressed trail file",
           path_, kMaxRatio);
    }
    if (checker_->produced() < waypoints_.back()->produced() + waypoint_spacing_bytes_) continue;
    waypoints_.push_back(std::make_unique<Inflater>(*checker_));
    if (waypoints_.size() > kMaxWaypoints) {
      for (size_t i = 1; i < waypoints_.size(); i += 2) waypoints_[i].reset();
      std::erase(waypoints_, nullptr);
      waypoint_spacing_bytes_ *= 2;
    }
  }
  tail_ = checked_tail();
  return checker_->produced();
}

// The last bytes that were checked: in a finished file, the checksum and length of its content.
std::string GzipFile::checked_tail() const {
  const size_t length = std::min<uint64_t>(8, checker_->consumed());
  return read_range(*compressed_, checker_->consumed() - length, length);
}

bool GzipFile::still_at_path() { return compressed_->still_at_path() && checked_tail() == tail_; }

bool GzipFile::finished() const { return checker_->finished(); }

}  // namespace trailkeep::trail
