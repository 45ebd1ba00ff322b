#pragma once

#include "trailkeep/base/error_codes.h"

namespace trailkeep::errors {

// A position that a person chose is not the start of a transaction.
inline constexpr ErrorCode kBadPosition{"bad-position", Data};

}  // namespace trailkeep::errors
