#pragma once

#include "link.h"
#include "trailkeep/trail/raw_file.h"

namespace trailkeep::pump {

inline constexpr size_t kMostPayloadBytes = size_t{512} << 10;
inline constexpr uint64_t kBytesPerSync = uint64_t{16} << 20;

// All that either side sends (docs/pump.md).
struct Message {
  enum class Kind : char {
    Hello = 'H',    // the trail's name
    Where = 'W',    // the collector's last file and its size, with its fingerprint; size 0 if it has none
    Begin = 'B',    // a file's first bytes; `offset` is the number of digits in its name
    Data = 'D',     // bytes at the file's end
    Header = 'F',   // the file's header, which its writer has updated
    Sync = 'S',     // answered by a Where with no fingerprint, once all is on disk
    Refusal = 'X',  // why; `offset` is an exit code
  };

  Kind kind = Kind::Sync;
  uint32_t seqno = 0;
  uint64_t offset = 0;
  std::string payload;
};

void send_message(Link& link, const Message& message, bool compress = false);
// Throws Error(Data) for what breaks the protocol or its limits.
Message receive_message(Link& link);

// Shows whether two files are alike up to `size`, without the header fields that a writer may update.
std::string fingerprint_of(const trail::RawFile& file, uint64_t size);

}  // namespace trailkeep::pump
