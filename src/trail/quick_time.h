#pragma once

#include <chrono>
#include <string_view>

#include "tokens.h"
#include "trailkeep/value/value.h"

// Times are most of the work of decoding a row, so a trail's usual form is read eight characters at a time.
namespace trailkeep::trail {

// Eight characters, compared with a pattern in which '0' stands for any digit.
class DigitWord {
 public:
  // The first `ignored` characters count as zeros.
  [[gnu::always_inline]] DigitWord(const char* text, std::string_view pattern, size_t ignored = 0) {
    digits_ = load<uint64_t>(text, ByteOrder::Little) ^ load<uint64_t>(pattern.data(), ByteOrder::Little);
    digits_ &= ~uint64_t{0} << 8 * ignored;
    uint64_t headroom = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) headroom |= uint64_t{pattern[i] == '0' ? 127U - 9U : 127U} << 8 * i;
    matches_ = (((digits_ + headroom) | digits_) & 0x8080808080808080) == 0;
  }

  bool matches() const { return matches_; }
  // The number of two digits that starts at `index`.
  unsigned pair(int index) const { return static_cast<unsigned>(pairs() >> 8 * index & 0xFF); }
  [[gnu::always_inline]] uint32_t number() const {
    const uint64_t twos = pairs() & 0x00FF00FF00FF00FF;
    const uint64_t fours = (twos * 100 + (twos >> 16)) & 0x0000FFFF0000FFFF;
    return static_cast<uint32_t>(fours * 10000 + (fours >> 32));
  }

 private:
  uint64_t pairs() const { return digits_ * 10 + (digits_ >> 8); }

  uint64_t digits_;
  bool matches_;
};

// Reads `YYYY-MM-DD:HH:MI:SS[.fraction]` as parse_date_time does. False for any other text.
[[gnu::always_inline]] inline bool read_usual_time(std::string_view text, Value& into) {
  constexpr size_t kToSeconds = 19;
  if (text.size() < kToSeconds || text.size() == kToSeconds + 1 || text.size() > kToSeconds + 10)
    return false;
  const DigitWord month(text.data(), "0000-00-");
  const DigitWord day(text.data() + 8, "00:00:00");
  const DigitWord clock(text.data() + 11, "00:00:00");
  if (!month.matches() || !day.matches() || !clock.matches()) return false;

  const auto year = static_cast<int>(month.pair(0) * 100 + month.pair(2));
  const auto date =
      std::chrono::year(year) / std::chrono::month(month.pair(5)) / std::chrono::day(day.pair(0));
  if (year == 0 || !date.ok() || clock.pair(0) > 23 || clock.pair(3) > 59 || clock.pair(6) > 59) return false;
  const int64_t seconds = std::chrono::sys_days(date).time_since_epoch().count() * kSecondsPerDay +
                          clock.pair(0) * 3600 + clock.pair(3) * 60 + clock.pair(6);
  if (text.size() == kToSeconds) {
    into = Value::date_time({.seconds = seconds});
    return true;
  }

  const auto digits = static_cast<uint8_t>(text.size() - kToSeconds - 1);
  const DigitWord last(text.data() + text.size() - 8, "00000000", digits < 8 ? 8 - digits : 0);
  const auto ninth_last = static_cast<uint32_t>(digits == 9 ? text[kToSeconds + 1] - '0' : 0);
  if (text[kToSeconds] != '.' || !last.matches() || ninth_last > 9) return false;
  const uint32_t nanos = (ninth_last * 100000000 + last.number()) * nanos_per_digit(digits);
  into = Value::date_time({.seconds = seconds, .nanos = nanos, .fraction_digits = digits});
  return true;
}

}  // namespace trailkeep::trail
