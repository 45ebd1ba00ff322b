#include "posix_zone.h"

#include <unicode/simpletz.h>

#include <regex>
#include <string>

namespace trailkeep {
namespace {

constexpr int32_t kMillisPerHour = 3'600'000;

// Of [+|-]hh[:mm[:ss]].
int32_t millis_of_clock(const std::string& text) {
  int32_t millis = 0;
  size_t at = text.find_first_not_of("+-");
  for (int32_t unit = kMillisPerHour; at < text.size(); unit /= 60) {
    size_t digits = 0;
    millis += unit * std::stoi(text.substr(at), &digits);
    at += digits + 1;
  }
  return text.starts_with('-') ? -millis : millis;
}

}  // namespace

std::unique_ptr<icu::TimeZone> posix_zone(std::string_view text) {
  constexpr size_t kLongest = 100;
  const std::string name = "(?:<[-+A-Za-z0-9]{3,}>|[A-Za-z]{3,})";
  const std::string offset = "([-+]?(?:[01]?[0-9]|2[0-3])(?::[0-5][0-9](?::00)?)?)";
  const std::string rule = R"(,M(1[0-2]|[1-9])\.([1-5])\.([0-6])(?:/([0-9]{1,2}(?::[0-5][0-9]){0,2}))?)";
  static const std::regex form(name + offset + "(" + name + offset + "?" + rule + rule + ")?");
  enum Group : size_t { kStandard = 1, kHasSummer, kSummer, kStart, kEnd = kStart + 4 };
  std::match_results<std::string_view::const_iterator> parts;
  if (text.size() > kLongest || !std::regex_match(text.begin(), text.end(), parts, form)) return nullptr;

  const int32_t standard = -millis_of_clock(parts[kStandard]);
  auto zone = std::make_unique<icu::SimpleTimeZone>(standard, icu::UnicodeString::fromUTF8(text));
  if (!parts[kHasSummer].matched) return zone;
  UErrorCode status = U_ZERO_ERROR;
  zone->setDSTSavings(parts[kSummer].matched ? -millis_of_clock(parts[kSummer]) - standard : kMillisPerHour,
                      status);
  for (const size_t first : {kStart, kEnd}) {
    const int32_t month = std::stoi(parts[first]) - 1;
    const int32_t week = parts[first + 1] == "5" ? -1 : std::stoi(parts[first + 1]);
    const int32_t day = std::stoi(parts[first + 2]) + 1;
    const int32_t time = parts[first + 3].matched ? millis_of_clock(parts[first + 3]) : 2 * kMillisPerHour;
    if (first == kStart) {
      zone->setStartRule(month, week, day, time, status);
    } else {
      zone->setEndRule(month, week, day, time, status);
    }
  }
  if (U_FAILURE(status) != 0) return nullptr;
  return zone;
}

}  // namespace trailkeep
