#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "trailkeep/base/error.h"
#include "trailkeep/trail/change.h"

// Integers and tokens, of which all of a trail is made.
namespace trailkeep::trail {

template <typename Unsigned>
Unsigned in_order(Unsigned number, ByteOrder order) {
  if ((order == ByteOrder::Big) == (std::endian::native == std::endian::big)) return number;
  if constexpr (sizeof number == 2) return __builtin_bswap16(number);
  if constexpr (sizeof number == 4) return __builtin_bswap32(number);
  if constexpr (sizeof number == 8) return __builtin_bswap64(number);
}

template <typename Unsigned>
Unsigned load(const char* bytes, ByteOrder order) {
  Unsigned number;
  std::memcpy(&number, bytes, sizeof number);
  return in_order(number, order);
}

template <typename Unsigned>
void store(char* bytes, uint64_t number, ByteOrder order) {
  const Unsigned ordered = in_order(static_cast<Unsigned>(number), order);
  std::memcpy(bytes, &ordered, sizeof ordered);
}

template <typename Unsigned>
void put(std::string& out, uint64_t number, ByteOrder order) {
  std::array<char, sizeof(Unsigned)> bytes{};
  store<Unsigned>(bytes.data(), number, order);
  out.append(bytes.data(), bytes.size());
}

inline void put_counted(std::string& out, std::string_view bytes, ByteOrder order) {
  put<uint16_t>(out, bytes.size(), order);
  out += bytes;
}

inline constexpr size_t kTokenHeadBytes = 4;
inline constexpr uint8_t kInfoNotSet = 0xFF;
inline constexpr uint8_t kInfoWide = 0x40;  // in metadata: the length has 32 bits

inline void put_token(std::string& out, char id, std::string_view value, ByteOrder order, uint8_t info = 0) {
  out += id;
  out += static_cast<char>(info);
  if (info == kInfoWide) {
    put<uint32_t>(out, value.size(), order);
  } else {
    put<uint16_t>(out, value.size(), order);
  }
  out += value;
}

template <typename Unsigned>
std::string encoded(uint64_t number, ByteOrder order) {
  std::string bytes;
  put<Unsigned>(bytes, number, order);
  return bytes;
}

inline std::string counted(std::string_view bytes, ByteOrder order) {
  std::string out;
  put_counted(out, bytes, order);
  return out;
}

inline bool is_counted(std::string_view bytes, ByteOrder order) {
  return bytes.size() >= 2 && load<uint16_t>(bytes.data(), order) == bytes.size() - 2;
}

struct Token {
  char id = 0;
  uint8_t info = 0;
  std::string_view value;
};

// Takes fields off the front of some bytes. One that overruns them throws Error(Data), with no place.
class Fields {
 public:
  Fields(std::string_view bytes, ByteOrder order) : rest_(bytes), order_(order) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) fail(errors::kTrailDamaged, "a field overruns its container");
    const std::string_view front = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return front;
  }

  template <typename Unsigned>
  Unsigned number() {
    return load<Unsigned>(bytes(sizeof(Unsigned)).data(), order_);
  }

  std::string_view counted() { return bytes(number<uint16_t>()); }

  enum class Width { Narrow, MayBeWide };
  Token token(Width width = Width::Narrow) {
    const std::string_view head = bytes(2);
    const auto info = static_cast<uint8_t>(head[1]);
    const bool wide = width == Width::MayBeWide && info != kInfoNotSet && (info & kInfoWide) != 0;
    return {head[0], info, wide ? bytes(number<uint32_t>()) : counted()};
  }

 private:
  std::string_view rest_;
  ByteOrder order_;
};

// A trail's times count microseconds from Julian day 0.
inline constexpr int64_t kUnixEpochJulianMicros = 210866760000000000;

inline uint64_t to_julian(Instant time) {
  return static_cast<uint64_t>(time.time_since_epoch().count() + kUnixEpochJulianMicros);
}

// Nothing outside the years 1 to 9999.
inline std::optional<Instant> from_julian(uint64_t micros) {
  constexpr uint64_t kYear1 = kUnixEpochJulianMicros - 62135596800000000;
  constexpr uint64_t kYear10000 = kUnixEpochJulianMicros + 253402300800000000;
  if (micros < kYear1 || micros >= kYear10000) return std::nullopt;
  return Instant(std::chrono::microseconds(static_cast<int64_t>(micros) - kUnixEpochJulianMicros));
}

}  // namespace trailkeep::trail
