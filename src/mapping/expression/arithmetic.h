#pragma once

#include "trailkeep/value/value.h"

namespace trailkeep::mapping::expression {

inline constexpr int kQuotientDigits = 38;

// `operation` is one of + - * / \ and the operands are finite exact numbers. Results are exact, but for a
// quotient, which is rounded half away from zero to kQuotientDigits significant digits (never before the
// point) and has no trailing zeros. Division by zero gives INVALID, as does an absurdly long number.
Value calculate(char operation, const Value& a, const Value& b, Arena& arena);

}  // namespace trailkeep::mapping::expression
