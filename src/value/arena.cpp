#include "trailkeep/value/arena.h"

namespace trailkeep {

char* Arena::allocate_in_new_block(size_t bytes) {
  constexpr size_t kBlockBytes = size_t{64} << 10;
  if (bytes > kBlockBytes / 4)
    return oversized_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  if (blocks_in_use_ == blocks_.size())
    blocks_.push_back(std::make_unique_for_overwrite<char[]>(kBlockBytes));
  char* block = blocks_[blocks_in_use_++].get();
  next_ = block + bytes;
  room_ = kBlockBytes - bytes;
  return block;
}

void Arena::clear() {
  oversized_.clear();
  blocks_in_use_ = 0;
  room_ = 0;
  used_bytes_ = 0;
}

}  // namespace trailkeep
