#pragma once

#include <unicode/timezone.h>

#include <memory>
#include <string_view>

namespace trailkeep {

// A zone as POSIX writes it in TZ, such as <CST>-8 or <CET>-1CEST,M3.5.0,M10.5.0/3. Null for any other text,
// and for summer time without its rules, which POSIX leaves to the host.
std::unique_ptr<icu::TimeZone> posix_zone(std::string_view text);

}  // namespace trailkeep
