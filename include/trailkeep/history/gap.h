#pragma once

#include "trailkeep/trail/change.h"

namespace trailkeep::history {

// The start of a stretch in which history does not know a table's rows.
struct Gap {
  enum class Kind : uint8_t {
    Statement,  // changed rows unseen. It starts at `csn`, and ends at the next truncate or snapshot
    Outage,     // our extract may be missing changes. It starts after `csn`, and ends at the next snapshot
  };

  // `cause` follows "because" in messages, and holds no row value.
  static Gap at_statement(const trail::Transaction& transaction, std::string cause);
  // From the record by which our extract marks a gap in its trail.
  static Gap of_mark(const trail::Change& mark, const trail::Transaction& transaction);

  Kind kind = Kind::Statement;
  std::optional<Csn> csn;
  Instant time;
  std::string cause;
};

}  // namespace trailkeep::history
