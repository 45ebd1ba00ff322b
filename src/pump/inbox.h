#pragma once

#include "protocol.h"
#include "trailkeep/base/disk.h"

namespace trailkeep::pump {

// The collector's copy of one trail, for one connection. It grows in order, and shrinks only by what a failed
// sync may have lost.
//
// After a power cut or a failed sync, any page behind the last good sync may read as zeros. So the lock file
// notes how far that reached, and the pump sends the rest again. The note may lag, which only costs more
// bytes.
class Inbox {
 public:
  Inbox(Disk& disk, params::InboxSpec spec);

  // First of all: says from where the pump is to send, with the file's fingerprint.
  Message greet();
  // Throws a data Error for a message that does not fit what is there, and a temporary one if there is no
  // room.
  void take(const Message& message);
  // Says how far the copy is, once all of it is on disk.
  Message sync();

 private:
  void open(uint32_t seqno);
  void begin_file(const Message& message);
  void take_data(const std::string& bytes);
  std::optional<Position> noted_position();
  void note_position(Position synced);
  void sync_file();
  Message secure();
  void refuse_bytes_left_over() const;
  void take_room(size_t bytes);

  Disk& disk_;
  const params::InboxSpec spec_;
  const std::string& trail_ = spec_.trail;
  uint64_t used_bytes_ = 0;  // may count files that have been purged since
  std::unique_ptr<WritableFile> lock_;
  std::optional<trail::RawFile> file_;
  std::unique_ptr<WritableFile> output_;
  Position end_;              // of what the pump has sent, or need not send
  uint64_t found_bytes_ = 0;  // that the file had when it was opened
  uint64_t synced_bytes_ = 0;
  bool is_synced_ = true;
  bool has_taken_bytes_ = false;  // since the last answer
};

}  // namespace trailkeep::pump
