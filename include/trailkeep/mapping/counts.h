#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace trailkeep::mapping {

enum class Count : uint8_t {
  // Of the trail. Each change read is unmapped, repeated, before the start, skipped, or meets one map or
  // more.
  Transactions,
  Changes,
  Ddl,
  Unmapped,
  Repeated,
  BeforeStart,
  Skipped,  // by `alter` or `skip`
  // What became of a change at one map: exactly one of these.
  Inserts,
  Updates,
  Deletes,
  Truncates,
  Ignored,  // by a GET/IGNORE toggle
  Filtered,
  BeforeInstantiation,
  NoOpUpdates,
  LobPiecesLeftOut,
  Discarded,
  SentToExceptionMap,
  ErrorsIgnored,
  // On top of that.
  Collisions,
  RoundedValues,
  ReplacedCharacters,
};

// In the order of Count. They are stored in checkpoints.
inline constexpr auto kCountNames = std::to_array<std::string_view>({"transactions",
                                                                     "changes",
                                                                     "ddl",
                                                                     "unmapped",
                                                                     "repeated",
                                                                     "before_start",
                                                                     "skipped",
                                                                     "inserts",
                                                                     "updates",
                                                                     "deletes",
                                                                     "truncates",
                                                                     "ignored",
                                                                     "filtered",
                                                                     "before_instantiation",
                                                                     "no_op_updates",
                                                                     "lob_pieces_left_out",
                                                                     "discarded",
                                                                     "sent_to_exception_map",
                                                                     "errors_ignored",
                                                                     "collisions",
                                                                     "rounded_values",
                                                                     "replaced_characters"});
static_assert(kCountNames.size() == static_cast<size_t>(Count::ReplacedCharacters) + 1);

struct Counts {
  std::array<uint64_t, kCountNames.size()> values{};

  uint64_t& operator[](Count count) { return values[static_cast<size_t>(count)]; }
  uint64_t operator[](Count count) const { return values[static_cast<size_t>(count)]; }
  Counts& operator+=(const Counts& other) {
    for (size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
    return *this;
  }
};

}  // namespace trailkeep::mapping
