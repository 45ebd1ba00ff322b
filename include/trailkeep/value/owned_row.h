#pragma once

#include <memory>
#include <span>
#include <vector>

#include "trailkeep/value/value.h"

namespace trailkeep {

// Values together with their bytes, for the few rows that outlive a batch.
class OwnedRow {
 public:
  OwnedRow() = default;
  explicit OwnedRow(std::span<const Value> values);

  std::span<const Value> values() const { return values_; }
  const Value& operator[](size_t index) const { return values_[index]; }
  size_t memory_bytes() const { return values_.size() * sizeof(Value) + byte_count_; }

 private:
  std::vector<Value> values_;
  size_t byte_count_ = 0;
  std::unique_ptr<char[]> bytes_;
};

}  // namespace trailkeep
