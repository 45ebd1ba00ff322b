#pragma once

#include "expression/compiler.h"

namespace trailkeep::mapping::expression {

// No function pads a value beyond this; it gives INVALID instead.
inline constexpr int64_t kMaxPaddedLength = int64_t{1} << 20;

// The length of the column that gets the result, for a call that names none.
inline int64_t target_length(const Expr& call, const Compiler& compiler) {
  const ColumnType* target = compiler.target();
  if (target == nullptr || target->max_length == 0 || target->max_length > kMaxPaddedLength) {
    refuse(call.location, "@{} needs a length here, since no target column gives one", call.text);
  }
  return static_cast<int64_t>(target->max_length);
}

}  // namespace trailkeep::mapping::expression
