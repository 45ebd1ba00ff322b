#include "trailkeep/value/owned_row.h"

namespace trailkeep {

OwnedRow::OwnedRow(std::span<const Value> values) : values_(values.begin(), values.end()) {
  for (const Value& value : values) byte_count_ += value.has_view() ? value.view().size() : 0;
  bytes_ = std::make_unique_for_overwrite<char[]>(byte_count_);
  char* next = bytes_.get();
  for (Value& value : values_) {
    if (!value.has_view()) continue;
    const size_t size = value.view().copy(next, value.view().size());
    value = value.with_view({next, size});
    next += size;
  }
}

}  // namespace trailkeep
