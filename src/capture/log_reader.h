#pragma once

#include <functional>

#include "journal.h"

namespace trailkeep::capture {

// The two ways to read the slot. A stream has a commit here within a moment, but the server sends each change
// by itself; a query decodes several times faster, but starts afresh each time.
class LogReader {
 public:
  LogReader(const params::GroupSpec& group, Source& source, Journal& journal, trail::Feed& feed)
      : group_(group), source_(source), journal_(journal), feed_(feed) {}

  // By queries. Afterwards the journal has all up to `lsn`, durably.
  void catch_up(Lsn lsn);
  // By a stream, until it falls far behind or `has_other_work`, which is asked every few seconds.
  void follow(const std::function<bool()>& has_other_work);

  // The server takes a moment to notice that the slot's last reader has gone.
  std::optional<Source::Slot> await_free_slot();

 private:
  bool has_fallen_behind();

  const params::GroupSpec& group_;
  Source& source_;
  Journal& journal_;
  trail::Feed& feed_;
};

}  // namespace trailkeep::capture
