#pragma once

#include <optional>
#include <set>

#include "kinds/table_kind.h"
#include "trailkeep/base/error.h"
#include "trailkeep/value/position.h"

namespace trailkeep::apply {

// What earlier attempts at a source transaction have shown.
struct RetryState {
  // TRANSDISCARD or TRANSEXCEPTION: none of it is to be applied.
  std::optional<RowError> discard_cause;
  bool goes_to_exception_map = false;
  // A table that can take nothing late keeps the transaction, unless it has trouble with it too.
  bool discards_everywhere = false;
  // Key updates whose new keys the transaction never frees.
  std::set<Position> must_not_defer;
  int rounds_of_deferring = 0;
  int attempts = 0;

  bool keeps_for(const params::MapSpec& map) const {
    return !discard_cause || (!kind_of(map).traits.takes_late_changes && !discards_everywhere);
  }
  // Each refused update can block the next in a chain, which would take a reading for each link.
  bool may_defer(Position update) const {
    constexpr int kMostRounds = 8;
    return rounds_of_deferring < kMostRounds && !must_not_defer.contains(update);
  }
};

// Thrown to have the current source transaction rolled back and read again, with its RetryState updated.
struct ReadAgain : std::exception {};

}  // namespace trailkeep::apply
