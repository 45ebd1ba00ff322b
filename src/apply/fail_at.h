#pragma once

#include "trailkeep/apply/error_codes.h"
#include "trailkeep/params/expr.h"

namespace trailkeep::apply {

// As fail(), with a place in the group's file in front of the message.
template <typename... Args>
[[noreturn]] void fail_at(ErrorCode code, const params::Location& place, fmt::format_string<Args...> format,
                          Args&&... args) {
  fail(code, "{}: {}", place.text(), fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace trailkeep::apply
