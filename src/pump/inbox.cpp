#include "inbox.h"

#include <sys/statvfs.h>

#include "trailkeep/base/lock_file.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::pump {
namespace {

// Twice the largest file that GoldenGate writes.
constexpr uint64_t kLargestFileBytes = uint64_t{4} << 30;
// So a start knows that all before a file's last so many bytes is on disk.
constexpr uint64_t kMostUnsyncedBytes = kBytesPerSync + kMostPayloadBytes;

uint64_t bytes_on_disk(const std::string& trail) {
  uint64_t total = 0;
  for (const trail::ListedFile& listed : trail::list_trail(real_files(), trail)) {
    if (const auto file = real_files().open_read(listed.path)) total += file->size();
  }
  return total;
}

}  // namespace

Inbox::Inbox(params::InboxSpec spec, std::shared_ptr<Position> synced)
    : spec_(std::move(spec)),
      used_bytes_(bytes_on_disk(trail_)),
      lock_(lock_file(trail_ + ".lock")),
      synced_(std::move(synced)) {
  const std::vector<trail::ListedFile> files = trail::list_trail(real_files(), trail_);
  if (files.empty()) return;
  open(files.back().seqno);
  secure_last_file();
}

void Inbox::open(uint32_t seqno) {
  file_ = trail::open_raw_file(real_files(), trail_, seqno);
  if (!file_) fail(errors::kTrailNotOurs, "the last file of {} has no header; remove it", trail_);
  output_.emplace(file_->path);
  end_ = {seqno, file_->content->size()};
}

// An earlier writer may have been killed before its sync, or just after one that failed.
void Inbox::secure_last_file() {
  const uint64_t header_bytes = file_->header.bytes.size();
  if (synced_->seqno != end_.seqno || synced_->rba < header_bytes || synced_->rba > end_.rba) {
    real_files().open_append(file_->path);  // which syncs its name
    *synced_ = {end_.seqno, std::max(header_bytes, end_.rba - std::min(end_.rba, kMostUnsyncedBytes))};
  }
  output_->write_again_from(synced_->rba);
  is_synced_ = false;
}

// After a failure any of the new bytes may be lost, whatever a later sync says. They are cut off, so that the
// pump sends them again.
void Inbox::sync_file() {
  if (is_synced_) return;
  try {
    output_->sync();
  } catch (const Error&) {
    output_->cut_to(synced_->rba);
    throw;
  }
  *synced_ = end_;
  is_synced_ = true;
}

void Inbox::take(const Message& message) {
  if (message.kind == Message::Kind::Begin) return begin_file(message);
  if (!file_ || message.seqno != end_.seqno)
    fail(errors::kPeerProtocol, "file {} is not the one being received", message.seqno);
  if (message.kind == Message::Kind::Header) {
    const std::optional<trail::FileHeader> header = trail::header_at_start_of(message.payload);
    if (!header || header->identity != file_->header.identity ||
        header->bytes.size() != file_->header.bytes.size())
      fail(errors::kPeerProtocol, "that is not the header of file {}", end_.seqno);
    // Also if it looks the same: that may be so in the cache alone.
    is_synced_ = false;
    output_->write_at(0, header->bytes);
    file_->header = *header;
    return;
  }
  if (message.kind != Message::Kind::Data || message.offset != end_.rba)
    fail(errors::kPeerProtocol, "a message is out of place");
  if (end_.rba + message.payload.size() > kLargestFileBytes)
    fail(errors::kTrailOverLimit, "file {} is larger than the limit of {} bytes", end_.seqno,
         kLargestFileBytes);
  take_room(message.payload.size());
  if (end_.rba + message.payload.size() > synced_->rba + kMostUnsyncedBytes) sync_file();
  is_synced_ = false;
  output_->write_at(end_.rba, message.payload);
  end_.rba += message.payload.size();
}

// A reader takes a file as finished when the next appears, so this one is synced first.
void Inbox::begin_file(const Message& message) {
  const std::string number = fmt::format("{:0{}}", message.seqno, message.offset == 6 ? 6 : 9);
  if (number.size() != message.offset || (file_ && message.seqno != end_.seqno + 1))
    fail(errors::kPeerProtocol, "file {} is not the next one", message.seqno);
  if (!trail::header_at_start_of(message.payload))
    fail(errors::kPeerProtocol, "file {} has no whole header", message.seqno);
  sync(false);
  take_room(message.payload.size());
  real_files().replace_durably(trail_ + number, message.payload);
  open(message.seqno);
  *synced_ = end_;
}

void Inbox::take_room(size_t bytes) {
  if (used_bytes_ + bytes > spec_.quota_bytes) used_bytes_ = bytes_on_disk(trail_);
  if (used_bytes_ + bytes > spec_.quota_bytes) {
    fail(errors::kDiskTrouble, "{} has reached its quota of {} MiB; purge it, or raise quota_megabytes",
         trail_, spec_.quota_bytes >> 20);
  }
  struct statvfs disk {};
  if (fstatvfs(lock_.get(), &disk) != 0) fail_on_file("examine the disk of", trail_);
  if (disk.f_bavail * disk.f_frsize < spec_.keep_free_bytes + bytes) {
    fail(errors::kDiskTrouble,
         "the disk of {} is down to the {} MiB that keep_free_megabytes leaves to others", trail_,
         spec_.keep_free_bytes >> 20);
  }
  used_bytes_ += bytes;
}

Message Inbox::sync(bool with_fingerprint) {
  sync_file();
  // The pump then connects again, and sends what the folder lacks.
  if (file_ && !file_->content->still_at_path())
    fail(errors::kTrailChanged, "{} has been removed or replaced", file_->path);
  return {Message::Kind::Where, end_.seqno, end_.rba,
          with_fingerprint && file_ ? fingerprint_of(*file_, end_.rba) : ""};
}

}  // namespace trailkeep::pump
