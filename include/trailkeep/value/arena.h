#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace trailkeep {

// Bump allocation for the bytes that values point to. All of it stays in place until clear().
class Arena {
 public:
  char* allocate(size_t bytes) {
    bytes = (bytes + kAlignment - 1) & ~(kAlignment - 1);
    used_bytes_ += bytes;
    if (bytes > room_) return allocate_in_new_block(bytes);
    room_ -= bytes;
    next_ += bytes;
    return next_ - bytes;
  }

  std::string_view copy(std::string_view bytes) {
    if (bytes.empty()) return "";
    return {static_cast<char*>(std::memcpy(allocate(bytes.size()), bytes.data(), bytes.size())),
            bytes.size()};
  }

  // Value-initialised.
  template <typename T>
  std::span<T> make_array(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    T* first = reinterpret_cast<T*>(allocate(count * sizeof(T)));
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  // Keeps the ordinary blocks for reuse.
  void clear();
  size_t used_bytes() const { return used_bytes_; }

 private:
  static constexpr size_t kAlignment = 8;
  char* allocate_in_new_block(size_t bytes);

  std::vector<std::unique_ptr<char[]>> blocks_;
  std::vector<std::unique_ptr<char[]>> oversized_;
  size_t blocks_in_use_ = 0;
  char* next_ = nullptr;
  size_t room_ = 0;
  size_t used_bytes_ = 0;
};

}  // namespace trailkeep
