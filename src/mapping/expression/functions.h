#pragma once

#include "expression/compiler.h"

namespace trailkeep::mapping::expression {

struct Function {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  Operand (*compile)(const Expr& call, Compiler& compiler);
};
inline constexpr size_t kMany = SIZE_MAX;

// For a function that needs only the values of its arguments.
template <Value (*kBody)(std::span<const Value>, Arena&)>
Operand on_values(const Expr& call, Compiler& compiler) {
  return strict(compiler.compile_all(call.arguments), kBody);
}

std::span<const Function> choice_functions();
std::span<const Function> text_functions();
std::span<const Function> binary_functions();
std::span<const Function> date_functions();
std::span<const Function> environment_functions();
std::span<const Function> range_functions();

Operand compile_operator(const Expr& operation, Compiler& compiler);
// GGS_TRANS_TIMESTAMP and the like; empty for any other name.
Operand compile_transaction_constant(const Expr& name, Compiler& compiler);

}  // namespace trailkeep::mapping::expression
