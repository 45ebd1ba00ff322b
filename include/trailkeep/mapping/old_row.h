#pragma once

#include <span>
#include <vector>

#include "trailkeep/mapping/images.h"

namespace trailkeep::mapping {

// What a change proves of its row as it was before. An update's new value stands for the old one only in a
// column of the source's key, since the source logs a change of key as such.
class OldRow {
 public:
  explicit OldRow(const Scope& scope);

  // For a source that marks no key, where the map's key is all that anyone has said.
  void assume_key(std::span<const size_t> columns);

  // Of an update or delete that `images` has decoded; valid until the next call. Both of its images are the
  // old row, in which a value that is not known is absent.
  RowContext context(Images& images);

 private:
  std::vector<size_t> key_;
  std::vector<Value> row_;
  std::vector<Value> raw_row_;
};

// What to tell someone whose trail lacks old values.
std::string_view how_to_log_old_values(const trail::TableDef& source);

}  // namespace trailkeep::mapping
