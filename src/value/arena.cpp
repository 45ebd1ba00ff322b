#include "trailkeep/value/arena.h"

#include <algorithm>

namespace trailkeep {
namespace {

constexpr size_t kFirstBlockBytes = size_t{1} << 10;
constexpr size_t kDoublings = 6;

// The first blocks are small, because each of thousands of tables has arenas of its own.
constexpr size_t block_bytes(size_t index) { return kFirstBlockBytes << std::min(index, kDoublings); }

}  // namespace

char* Arena::allocate_in_new_block(size_t bytes) {
  if (bytes > block_bytes(kDoublings) / 4)
    return oversized_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
  size_t index = blocks_in_use_;
  while (block_bytes(index) < bytes) ++index;
  while (blocks_.size() <= index)
    blocks_.push_back(std::make_unique_for_overwrite<char[]>(block_bytes(blocks_.size())));
  blocks_in_use_ = index + 1;
  char* block = blocks_[index].get();
  next_ = block + bytes;
  room_ = block_bytes(index) - bytes;
  return block;
}

void Arena::clear() {
  oversized_.clear();
  blocks_in_use_ = 0;
  room_ = 0;
  used_bytes_ = 0;
}

}  // namespace trailkeep
