#pragma once

#include "protocol.h"
#include "trailkeep/base/descriptor.h"

namespace trailkeep::pump {

// The collector's copy of one trail. It only grows, in order; nothing but a header is ever written twice.
class Inbox {
 public:
  explicit Inbox(params::FeedSpec::Inbox spec);

  // Throws Error(Data) for a message that does not fit what is there, and Error(Temporary) if there is no
  // room.
  void take(const Message& message);
  // Says how far the copy is, once all of it is on disk.
  Message sync(bool with_fingerprint);

 private:
  void open(uint32_t seqno);
  void begin_file(const Message& message);
  void write_at(uint64_t offset, std::string_view bytes);
  void take_room(size_t bytes);

  const params::FeedSpec::Inbox spec_;
  const std::string& trail_ = spec_.trail;
  uint64_t used_bytes_ = 0;  // may count files that have been purged since
  Descriptor lock_;
  std::optional<trail::RawFile> file_;
  Descriptor output_;
  Position end_;
  bool is_synced_ = true;
};

}  // namespace trailkeep::pump
