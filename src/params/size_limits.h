#pragma once

#include <cstddef>

// Far above real use, so that a mistake or a runaway file is refused before it takes time or memory
// (docs/limits.md).
namespace trailkeep::params {

inline constexpr size_t kMaxFileBytes = size_t{4} << 20;
// Once includes, macros and aliases are expanded.
inline constexpr size_t kMaxExpandedBytes = size_t{16} << 20;
inline constexpr size_t kMaxExpandedWords = 1'000'000;
inline constexpr size_t kMaxYamlValues = 250'000;
inline constexpr size_t kMaxStatementTokens = 100'000;
// Of all macros' bodies, of the expansions under way, or of a YAML value that cannot be read piece by piece.
inline constexpr size_t kMaxHeldWords = 200'000;
inline constexpr size_t kMaxMaps = 50'000;
// Of what is written once and kept many times, such as the error rules that each map starts with.
inline constexpr size_t kMaxCopiedBytes = size_t{32} << 20;

inline constexpr size_t kMaxIncludeDepth = 16;
inline constexpr size_t kMaxIncludes = 10'000;
inline constexpr int kMaxMacroDepth = 32;
inline constexpr size_t kMaxYamlDepth = 32;
inline constexpr int kMaxExpressionNesting = 100;
inline constexpr int kMaxExpressionHeight = 2000;  // a chain of ORs is as high as it is long

// Of an unknown word in a message.
inline constexpr size_t kMaxQuotedBytes = 64;

}  // namespace trailkeep::params
