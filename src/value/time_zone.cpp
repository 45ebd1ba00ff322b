#include <unicode/basictz.h>

#include "posix_zone.h"
#include "trailkeep/value/date_time.h"

namespace trailkeep {

struct TimeZone::Rules {
  std::unique_ptr<icu::TimeZone> zone;
};

namespace {
constexpr int32_t kMillisPerMinute = 60'000;
}

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  const bool is_offset = name.starts_with('+') || name.starts_with('-');
  // ICU reads GMT+9 as east of Greenwich and POSIX as west, so that form is not taken.
  if (name.starts_with("GMT+") || name.starts_with("GMT-")) return std::nullopt;
  const std::string id = (is_offset ? "GMT" : "") + std::string(name);
  std::unique_ptr<icu::TimeZone> zone =
      name.starts_with('<')
          ? posix_zone(name)
          : std::unique_ptr<icu::TimeZone>(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(id)));
  if (!zone || *zone == icu::TimeZone::getUnknown()) return std::nullopt;
  TimeZone found;
  found.rules_ = std::make_shared<const Rules>(Rules{std::move(zone)});
  return found;
}

DateTime TimeZone::wall_clock(Instant instant) const {
  DateTime time = to_date_time(instant);
  if (!rules_) return time;
  int32_t standard = 0;
  int32_t summer = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<UDate>(time.seconds) * 1000, false, standard, summer, status);
  time.offset_minutes = static_cast<int16_t>((standard + summer) / kMillisPerMinute);
  time.seconds += time.offset_minutes * 60;
  return time;
}

std::optional<DateTime> TimeZone::place(DateTime wall_clock) const {
  const auto offset_millis = [&](UTimeZoneLocalOption choice) {
    int32_t standard = 0;
    int32_t summer = 0;
    UErrorCode status = U_ZERO_ERROR;
    static_cast<const icu::BasicTimeZone&>(*rules_->zone)
        .getOffsetFromLocal(static_cast<UDate>(wall_clock.seconds) * 1000, choice, choice, standard, summer,
                            status);
    return standard + summer;
  };
  const int32_t offset = rules_ ? offset_millis(UCAL_TZ_LOCAL_FORMER) : 0;
  if (rules_ && offset != offset_millis(UCAL_TZ_LOCAL_LATTER)) return std::nullopt;
  wall_clock.zone = DateTime::Zone::Stated;
  wall_clock.offset_minutes = static_cast<int16_t>(offset / kMillisPerMinute);
  // A town's mean time, before there were zones, is not a whole number of minutes off: keep the instant.
  wall_clock.seconds -= offset % kMillisPerMinute / 1000;
  return wall_clock;
}

std::optional<DateTime> parse_date_time_in_region(std::string_view text) {
  const size_t blank = text.rfind(' ');
  if (blank == std::string_view::npos) return std::nullopt;
  const auto time = parse_date_time(text.substr(0, blank));
  if (!time || time->parts != DateTime::Parts::Both || time->zone != DateTime::Zone::None)
    return std::nullopt;
  const auto zone = TimeZone::find(text.substr(blank + 1));
  return zone ? zone->place(*time) : std::nullopt;
}

}  // namespace trailkeep
