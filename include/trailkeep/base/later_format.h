#pragma once

#include "trailkeep/base/error.h"

namespace trailkeep {

// For a file or row whose version this release does not know. It must then be left as it is.
[[noreturn]] inline void refuse_later_format(std::string_view what) {
  fail(errors::kLaterFormat, "{} has a format that this release does not read; use a later trailkeep", what);
}

}  // namespace trailkeep
