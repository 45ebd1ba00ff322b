#include "trail_file.h"

#include <algorithm>

#include "header_codec.h"

namespace trailkeep::trail {
namespace {

// Small enough to stay in the processor's cache until it is decoded.
constexpr size_t kReadBytes = size_t{256} << 10;

// A lost definition makes each of its rows one. Nothing is gained by passing them all.
constexpr int kMostDamagedPlaces = 100;

}  // namespace

TrailFile::TrailFile(TrailFolder& folder, TrailFolder::Opened opened, size_t hold_bytes)
    : folder_(&folder),
      hold_bytes_(hold_bytes),
      window_(std::make_unique_for_overwrite<char[]>(hold_bytes + 2 * kMaxRecordBytes + kReadBytes)) {
  adopt(std::move(opened));
}

std::unique_ptr<TrailFile> TrailFile::open(TrailFolder& folder, uint32_t seqno, Definitions& definitions,
                                           size_t hold_bytes) {
  TrailFolder::Opened opened = folder.open(seqno);
  if (!opened.file) return nullptr;
  std::unique_ptr<TrailFile> file(new TrailFile(folder, std::move(opened), hold_bytes));
  std::optional<FileHeader> header = file->read_header();
  if (!header) return nullptr;
  file->facts_ = std::make_shared<FileFacts>(FileFacts{
      .path = file->path_, .seqno = seqno, .header = std::move(*header), .catalog = Catalog(definitions)});
  file->jump(file->facts_->header.bytes.size());
  return file;
}

std::unique_ptr<TrailFile> TrailFile::open_again(TrailFolder& folder, std::shared_ptr<FileFacts> facts) {
  TrailFolder::Opened opened = folder.open(facts->seqno);
  if (!opened.file) return nullptr;
  std::unique_ptr<TrailFile> file(new TrailFile(folder, std::move(opened), 0));
  file->facts_ = std::move(facts);
  return file->header_is_unchanged() ? std::move(file) : nullptr;
}

void TrailFile::adopt(TrailFolder::Opened opened) {
  path_ = std::move(opened.path);
  source_ = std::move(opened.file);
  gzip_ = nullptr;
  if (path_.ends_with(kGzipSuffix)) {
    auto gzip = std::make_unique<GzipFile>(std::move(source_), path_);
    gzip_ = gzip.get();
    source_ = std::move(gzip);
  }
  if (facts_) facts_->path = path_;
}

std::optional<FileHeader> TrailFile::read_header() {
  const std::string start = read_range(*source_, 0, kMaxRecordBytes);
  try {
    return parse_file_header(start);
  } catch (const Error& error) {
    fail_in_trail(error.code(), path_, 0, error.what());
  }
}

// Changes to the file that now has this one's name, or is its compressed copy. A file that was only removed
// can still be read.
bool TrailFile::follow_name() {
  if (source_->still_at_path()) return false;
  TrailFolder::Opened opened = folder_->open(facts_->seqno);
  if (!opened.file) return false;
  adopt(std::move(opened));
  return true;
}

bool TrailFile::header_is_unchanged() {
  FileHeader& known = facts_->header;
  if (read_range(*source_, 0, known.bytes.size()) == known.bytes) return true;
  std::optional<FileHeader> header = read_header();
  if (!header || header->identity != known.identity || header->bytes.size() != known.bytes.size())
    return false;
  known = std::move(*header);
  return true;
}

Framing TrailFile::frame(Record& record) {
  const std::string_view bytes(at(position_), window_end_ - position_);
  if (facts_->order) return split_record(bytes, *facts_->order, record);

  const Framing big = split_record(bytes, ByteOrder::Big, record);
  const Framing framing =
      big.kind == Framing::Kind::Whole ? big : split_record(bytes, ByteOrder::Little, record);
  if (framing.kind == Framing::Kind::Whole) facts_->order = record.order;
  return framing.kind == Framing::Kind::Bad ? big : framing;
}

TrailFile::Next TrailFile::next(Record& record) {
  std::optional<Refill> refilled;
  for (Framing framing = frame(record); framing.kind != Framing::Kind::Whole; framing = frame(record)) {
    if (refilled && framing.kind == Framing::Kind::Bad) facts_->fail_at(position_, framing.cause);
    if (refilled == Refill::Nothing) return window_end_ == position_ ? Next::End : Next::HalfRecord;
    refilled = refill();
    if (refilled == Refill::Changed) return Next::Changed;
  }
  facts_->is_extended |= record.extension.is_present;
  if (const char* fault = facts_->is_extended ? extension_fault(record) : nullptr)
    facts_->fail_at(position_, fault);
  record.rba = position_;
  record.file = facts_.get();
  record.table = {};
  if (record.is_transactional()) {
    if (record.byte(head::kIndicator) > 3)
      facts_->fail_at(position_, "damaged: unknown transaction indicator");
    record.table = facts_->catalog.table_of(record);
  } else if (record.is_restart() && record.has_flag(head::kColumnListFlag) && !record.data.empty()) {
    facts_->fail_at(position_, "damaged: a row has the type of a restart record");
  } else if (record.is_metadata() && position_ >= facts_->learned_to) {
    facts_->catalog.learn(record);
  }
  last_record_bytes_ = record.bytes.size();
  position_ += last_record_bytes_;
  facts_->learned_to = std::max(facts_->learned_to, position_);
  return Next::Record;
}

std::optional<TrailFile::Next> TrailFile::next_passing_damage(Record& record, uint64_t rba) {
  try {
    return next(record);
  } catch (const Error& error) {
    if (error.category() != ErrorCategory::Data || position_ >= rba || ++damaged_places_ > kMostDamagedPlaces)
      throw;
    jump(next_whole_record(rba));
    return std::nullopt;
  }
}

uint64_t TrailFile::next_whole_record(uint64_t limit) {
  limit = std::min(limit, size());
  Record record;
  for (uint64_t from = position_ + 1; from < limit; from += kMaxRecordBytes) {
    const std::string bytes = read_range(*source_, from, 2 * kMaxRecordBytes);
    for (size_t i = 0; i < std::min<uint64_t>({bytes.size(), kMaxRecordBytes, limit - from}); ++i) {
      for (const ByteOrder order : {ByteOrder::Big, ByteOrder::Little}) {
        if (facts_->order.value_or(order) == order &&
            split_record(std::string_view(bytes).substr(i), order, record).kind == Framing::Kind::Whole)
          return from + i;
      }
    }
  }
  return limit;
}

void TrailFile::slide_window() {
  uint64_t keep_from = position_ - last_record_bytes_;
  if (held()) keep_from = std::min(keep_from, hold_from_);
  if (keep_from == window_start_) return;
  std::memmove(window_.get(), at(keep_from), window_end_ - keep_from);
  window_start_ = keep_from;
}

TrailFile::Refill TrailFile::refill() {
  slide_window();
  const uint64_t old_end = window_end_;
  // Going back in a compressed file is slow, and follow_name() notices any change to one.
  const bool read_again = follow_name() || !gzip_;
  if (gzip_) gzip_->size();

  const uint64_t last_record = position_ - last_record_bytes_;
  const std::string expected(at(last_record), read_again ? last_record_bytes_ : 0);
  const uint64_t limit = position_ + kReadBytes;
  uint64_t end = read_again ? last_record : window_end_;
  window_end_ = read_again ? position_ : window_end_;
  size_t reads = 0;
  for (size_t count = 1; count > 0 && end <= old_end && end < limit; end += count) {
    count = source_->read_at(end, {at(end), limit - end});
    reads += count > 0 ? 1 : 0;
  }
  // The file may have been overwritten between two reads.
  if (read_again && reads > 1 && read_range(*source_, last_record, expected.size()) != expected)
    return Refill::Changed;
  if (read_again && (end < position_ || !std::equal(expected.begin(), expected.end(), at(last_record)) ||
                     !header_is_unchanged())) {
    return Refill::Changed;
  }
  window_end_ = end;
  if (end <= old_end) return Refill::Nothing;
  if (on_read) on_read();
  return Refill::More;
}

bool TrailFile::go_back(uint64_t rba) {
  follow_name();
  if (!header_is_unchanged()) return false;
  if (gzip_) gzip_->size();
  facts_->catalog.forget_from(rba);
  facts_->learned_to = rba;
  jump(rba);
  if (rba == facts_->header.bytes.size()) {
    facts_->order.reset();
    return true;
  }

  const uint64_t from = rba - std::min<uint64_t>(rba, kMaxRecordBytes);
  const std::string before = read_range(*source_, from, rba - from);
  if (!facts_->order || before.size() != rba - from) return false;
  const size_t length = load<uint16_t>(before.data() + before.size() - 2, *facts_->order);
  if (length > before.size()) return false;
  const std::string_view last = std::string_view(before).substr(before.size() - length);
  Record record;
  if (split_record(last, *facts_->order, record).kind != Framing::Kind::Whole) return false;
  window_start_ = rba - length;
  last_record_bytes_ = last.copy(window_.get(), length);
  return true;
}

void TrailFile::jump(uint64_t rba) {
  window_start_ = window_end_ = position_ = rba;
  last_record_bytes_ = 0;
  hold_from_ = UINT64_MAX;
}

std::optional<std::string_view> TrailFile::held() const {
  if (hold_from_ < window_start_ || hold_from_ > position_ || position_ - hold_from_ > hold_bytes_) {
    return std::nullopt;
  }
  return std::string_view(at(hold_from_), position_ - hold_from_);
}

uint64_t TrailFile::last_record_hash() const {
  return last_record_bytes_ == 0 ? 0 : hash_record({at(position_ - last_record_bytes_), last_record_bytes_});
}

bool TrailFile::is_cut_short() const {
  return (gzip_ && !gzip_->finished()) || facts_->header.final_size >= window_end_ + kMinRecordBytes;
}

}  // namespace trailkeep::trail
