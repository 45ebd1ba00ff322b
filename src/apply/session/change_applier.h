#pragma once

#include <set>
#include <stop_token>
#include <utility>

#include "rows/row_output.h"
#include "trailkeep/apply/exception_content.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

// What earlier attempts at a source transaction have shown.
struct RetryState {
  // TRANSDISCARD or TRANSEXCEPTION: none of it is to be applied.
  std::optional<RowError> discard_cause;
  bool goes_to_exception_map = false;
  // Managed history can take nothing late, so it keeps what only another map has trouble with.
  bool discards_from_history = false;
  // Key updates whose keys the transaction never frees.
  std::set<Position> must_not_wait;
  int rounds_of_waiting = 0;
  int attempts = 0;

  // Each refused update can block the next in a chain, which would take a reading for each link.
  bool lets_wait(Position update) const {
    constexpr int kMostRoundsOfWaiting = 8;
    return rounds_of_waiting < kMostRoundsOfWaiting && !must_not_wait.contains(update);
  }
};

// Thrown to have the current source transaction rolled back and read again, with its RetryState updated.
struct ReadAgain : std::exception {};

// Applies one change along one route, and deals with its errors as the map says.
class ChangeApplier {
 public:
  struct Parts {
    const params::ReplicatSpec& group;
    const Clock& clock;
    std::stop_token stop;
    const trail::Reader& reader;
    RowOutput& output;
    ExceptionTable& exceptions;
    uint64_t& next_exception_id;
  };
  struct Work {
    Route& route;
    const trail::Change& change;
    const trail::Transaction& transaction;
    RetryState& retry;
    bool singly = false;
  };

  ChangeApplier(Parts parts, const mapping::Environment& environment)
      : parts_(std::move(parts)), content_(environment, parts_.reader) {}

  // Throws ReadAgain, or an Error if the group is to stop.
  void apply(const Work& work, mapping::Counts& counts);
  // Acts on a rule that concerns the whole transaction, by throwing ReadAgain. Returns if the group is to
  // stop.
  void read_again_if_ruled(const params::MapSpec& map, const RowError& error, RetryState& retry) const;
  // The tables for which a change has been refused since the last call, perhaps by a stale description alone.
  std::set<const TableSchema*> take_tables_to_revalidate() { return std::exchange(to_revalidate_, {}); }

 private:
  mapping::Count run_main(const Work& work, mapping::Counts& counts);
  std::optional<mapping::Count> respond(const Work& work, const RowError& error, int attempt,
                                        mapping::Counts& counts);
  mapping::Count send_to_exception_map(const Work& work, const RowError& error, bool from_database,
                                       mapping::Counts& counts);
  ExceptionContent::LeftOut left_out(const Work& work);
  mapping::Count discard(const Work& work, const RowError& error);
  void warn_once(const Work& work, std::string_view what, std::string_view why);
  void pause(std::chrono::milliseconds time) const;

  Parts parts_;
  ExceptionContent content_;
  std::set<const TableSchema*> to_revalidate_;
  std::set<std::pair<const Tallies::Entry*, std::string_view>> warned_;
};

}  // namespace trailkeep::apply
