#include "trailkeep/value/date_time.h"

#include <array>
#include <cstring>

namespace trailkeep {
namespace {

namespace chrono = std::chrono;

// Reads a date and time field by field. After the first mismatch ok() stays false.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : next_(text.data()), end_(text.data() + text.size()) {}

  bool ok() const { return ok_; }
  bool at_end() const { return next_ == end_; }
  bool at_digit() const { return !at_end() && *next_ >= '0' && *next_ <= '9'; }

  bool accept(char letter) {
    if (at_end() || *next_ != letter) return false;
    ++next_;
    return true;
  }
  void expect(char letter) { ok_ &= accept(letter); }

  template <int Digits>
  unsigned number(unsigned highest) {
    if (end_ - next_ < Digits) {
      ok_ = false;
      return 0;
    }
    unsigned value = 0;
    for (int i = 0; i < Digits; ++i) {
      const auto digit = static_cast<unsigned>(*next_++ - '0');
      ok_ &= digit <= 9;
      value = value * 10 + digit;
    }
    ok_ &= value <= highest;
    return value;
  }

  void date(DateTime& into) {
    const chrono::year year(static_cast<int>(number<4>(9999)));
    expect('-');
    const chrono::month month(number<2>(12));
    expect('-');
    const chrono::year_month_day day(year, month, chrono::day(number<2>(31)));
    ok_ &= day.ok() && year != chrono::year(0);
    if (ok_) into.seconds = chrono::sys_days(day).time_since_epoch().count() * kSecondsPerDay;
  }

  void time(DateTime& into) {
    into.seconds += number<2>(23) * 3600;
    expect(':');
    into.seconds += number<2>(59) * 60;
    if (!accept(':')) return;
    into.seconds += number<2>(59);
    if (!accept('.')) return;
    for (; at_digit() && into.fraction_digits < 9; ++into.fraction_digits) {
      into.nanos = into.nanos * 10 + static_cast<uint32_t>(*next_++ - '0');
    }
    ok_ &= into.fraction_digits > 0;
    into.nanos *= nanos_per_digit(into.fraction_digits);
  }

  void offset(DateTime& into) {
    into.zone = DateTime::Zone::Stated;
    accept(' ');
    if (accept('Z')) return;
    const bool west = accept('-');
    if (!west) expect('+');
    unsigned minutes = number<2>(15) * 60;
    if (accept(':') || at_digit()) minutes += number<2>(59);
    into.offset_minutes = static_cast<int16_t>(west ? -static_cast<int>(minutes) : static_cast<int>(minutes));
  }

 private:
  const char* next_;
  const char* end_;
  bool ok_ = true;
};

constexpr auto kDigitPairs = [] {
  std::array<char, 200> pairs{};
  for (size_t i = 0; i < pairs.size(); ++i)
    pairs[i] = static_cast<char>('0' + (i % 2 == 0 ? i / 20 : i / 2 % 10));
  return pairs;
}();

// The last `Width` digits of the number.
template <int Width>
char* put_digits(char* at, uint32_t number, char before = '\0') {
  if (before != '\0') *at++ = before;
#pragma GCC unroll 4
  for (int left = Width; left >= 2; left -= 2, number /= 100)
    std::memcpy(at + left - 2, &kDigitPairs[size_t{number % 100} * 2], 2);
  if (Width % 2 != 0) *at = static_cast<char>('0' + number % 10);
  return at + Width;
}

}  // namespace

std::optional<DateTime> parse_date_time(std::string_view text) {
  DateTime time;
  TimeScanner scanner(text);
  if (text.size() > 2 && text[2] == ':') {
    time.parts = DateTime::Parts::TimeOnly;
  } else {
    scanner.date(time);
    if (!scanner.accept(':') && !scanner.accept(' ') && !scanner.accept('T'))
      time.parts = DateTime::Parts::DateOnly;
  }
  if (time.parts != DateTime::Parts::DateOnly) {
    scanner.time(time);
    if (!scanner.at_end()) scanner.offset(time);
  }
  return scanner.ok() && scanner.at_end() ? std::optional(time) : std::nullopt;
}

void append_date_time(std::string& out, const DateTime& time, char separator) {
  std::array<char, 40> text{};
  char* at = text.data();
  const chrono::sys_seconds moment{chrono::seconds(time.seconds)};
  const auto midnight = chrono::floor<chrono::days>(moment);
  if (time.parts != DateTime::Parts::TimeOnly) {
    const chrono::year_month_day day(midnight);
    at = put_digits<4>(at, static_cast<uint32_t>(static_cast<int>(day.year())));
    at = put_digits<2>(at, static_cast<unsigned>(day.month()), '-');
    at = put_digits<2>(at, static_cast<unsigned>(day.day()), '-');
  }
  if (time.parts != DateTime::Parts::DateOnly) {
    const auto seconds = static_cast<uint32_t>((moment - midnight).count());
    at = put_digits<2>(at, seconds / 3600, time.parts == DateTime::Parts::Both ? separator : '\0');
    at = put_digits<2>(at, seconds / 60 % 60, ':');
    at = put_digits<2>(at, seconds % 60, ':');
    if (time.fraction_digits > 0) {
      at = put_digits<9>(at, time.nanos, '.') - (9 - time.fraction_digits);
    }
  }
  if (time.zone == DateTime::Zone::Stated) {
    const auto minutes = static_cast<uint32_t>(std::abs(time.offset_minutes));
    if (separator == ':') *at++ = ' ';
    at = put_digits<2>(at, minutes / 60, time.offset_minutes < 0 ? '-' : '+');
    at = put_digits<2>(at, minutes % 60, ':');
  }
  out.append(text.data(), static_cast<size_t>(at - text.data()));
}

DateTime to_date_time(Instant instant) {
  const auto whole = chrono::floor<chrono::seconds>(instant);
  return {.seconds = whole.time_since_epoch().count(),
          .nanos = static_cast<uint32_t>((instant - whole).count() * 1000),
          .fraction_digits = 6,
          .zone = DateTime::Zone::Implied};
}

Instant to_instant(const DateTime& time) {
  return Instant(chrono::seconds(time.utc_seconds()) + chrono::microseconds(time.nanos / 1000));
}

std::string to_iso(Instant instant) {
  std::string text;
  append_date_time(text, to_date_time(instant), 'T');
  return text + 'Z';
}

}  // namespace trailkeep
