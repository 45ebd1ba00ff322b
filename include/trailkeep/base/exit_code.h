#pragma once

#include "trailkeep/base/error_codes.h"

namespace trailkeep {

// The process's exit codes, as in sysexits.h. The status file and the pump's protocol hold them too.
enum class ExitCode : int {
  Ok = 0,
  Usage = 64,
  Data = 65,
  TrailMissing = 66,
  Bug = 70,
  Temporary = 75,
  Config = 78,
};

constexpr ExitCode exit_code_of(ErrorCategory category) {
  switch (category) {
    case ErrorCategory::Usage: return ExitCode::Usage;
    case ErrorCategory::Config: return ExitCode::Config;
    case ErrorCategory::Data: return ExitCode::Data;
    case ErrorCategory::TrailMissing: return ExitCode::TrailMissing;
    case ErrorCategory::Temporary: return ExitCode::Temporary;
    case ErrorCategory::Bug: break;
  }
  return ExitCode::Bug;
}

// For a number that another process gave. One that is no failure's exit code is bad data.
constexpr ErrorCategory category_of_exit_code(uint64_t number) {
  using enum ErrorCategory;
  for (const ErrorCategory category : {Usage, Config, TrailMissing, Temporary, Bug}) {
    if (static_cast<uint64_t>(exit_code_of(category)) == number) return category;
  }
  return Data;
}

}  // namespace trailkeep
