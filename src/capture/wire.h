#pragma once

#include <string_view>

#include "trailkeep/base/clock.h"
#include "trailkeep/base/error.h"

namespace trailkeep::capture {

// Takes the fields of one of the server's messages off its front.
class Wire {
 public:
  explicit Wire(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }
  std::string_view bytes(size_t count) {
    if (count > rest_.size()) fail(errors::kSourceProtocol, "the source sent a message that is cut short");
    rest_.remove_prefix(count);
    return {rest_.data() - count, count};
  }
  char byte() { return bytes(1)[0]; }
  template <typename Integer>
  Integer number() {
    uint64_t bits = 0;
    for (const char byte : bytes(sizeof(Integer))) bits = bits << 8 | static_cast<uint8_t>(byte);
    return static_cast<Integer>(bits);
  }
  std::string_view text() {
    const std::string_view front = bytes(rest_.find('\0'));
    byte();
    return front;
  }
  Instant time() {
    constexpr std::chrono::seconds kYear2000{946'684'800};
    const std::chrono::microseconds since(number<int64_t>());
    if (since > std::chrono::years(7000) || since < -std::chrono::years(1000))
      fail(errors::kSourceProtocol, "the source sent a time that is impossible");
    return Instant(kYear2000 + since);
  }

 private:
  std::string_view rest_;
};

}  // namespace trailkeep::capture
