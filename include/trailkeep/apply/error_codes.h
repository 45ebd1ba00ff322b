#pragma once

#include "trailkeep/base/error_codes.h"

namespace trailkeep::errors {

inline constexpr ErrorCode kFilterEdited{"filter-edited", ErrorCategory::Config};
inline constexpr ErrorCode kChangesMissed{"changes-missed", ErrorCategory::Config};

}  // namespace trailkeep::errors
