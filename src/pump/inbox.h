#pragma once

#include "protocol.h"
#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/file_editor.h"

namespace trailkeep::pump {

// The collector's copy of one trail. It grows in order, and shrinks only by what a failed sync may have lost.
class Inbox {
 public:
  // `synced` carries from one connection to the next how far this process has synced the trail.
  explicit Inbox(params::InboxSpec spec, std::shared_ptr<Position> synced = std::make_shared<Position>());

  // Throws Error(Data) for a message that does not fit what is there, and Error(Temporary) if there is no
  // room.
  void take(const Message& message);
  // Says how far the copy is, once all of it is on disk.
  Message sync(bool with_fingerprint);

 private:
  void open(uint32_t seqno);
  void begin_file(const Message& message);
  void secure_last_file();
  void sync_file();
  void take_room(size_t bytes);

  const params::InboxSpec spec_;
  const std::string& trail_ = spec_.trail;
  uint64_t used_bytes_ = 0;  // may count files that have been purged since
  Descriptor lock_;
  std::optional<trail::RawFile> file_;
  std::optional<FileEditor> output_;
  Position end_;
  std::shared_ptr<Position> synced_;
  bool is_synced_ = true;
};

}  // namespace trailkeep::pump
