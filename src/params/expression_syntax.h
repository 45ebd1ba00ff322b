#pragma once

#include "tokens.h"

namespace trailkeep::params {

// How tightly an operator binds, loosest first.
enum class Binding { Or, And, Not, Comparison, Sum, Product, Sign, Operand };

inline constexpr Keyword<Binding> kBinaryOperators[] = {
    {"OR", Binding::Or},         {"AND", Binding::And},       {"<>", Binding::Comparison},
    {"<=", Binding::Comparison}, {">=", Binding::Comparison}, {"=", Binding::Comparison},
    {"<", Binding::Comparison},  {">", Binding::Comparison},  {"+", Binding::Sum},
    {"-", Binding::Sum},         {"*", Binding::Product},     {"/", Binding::Product},
    {"\\", Binding::Product},
};

inline Binding tighter(Binding binding) { return static_cast<Binding>(static_cast<int>(binding) + 1); }

// Stops at the first token that cannot continue the expression.
Expr read_expression(Tokens& tokens);

// The value of a literal in which \xHH, \ooo and \uHHHH stand for characters.
std::string unescape(std::string_view literal, const Location& place);
// In single quotes, and escaped where need be.
std::string to_literal(std::string_view text);

}  // namespace trailkeep::params
