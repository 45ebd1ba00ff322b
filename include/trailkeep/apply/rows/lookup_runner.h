#pragma once

#include <map>
#include <string>

#include "trailkeep/mapping/plan.h"
#include "trailkeep/target/sink.h"

namespace trailkeep::apply {

// Runs SQLEXEC clauses, and keeps each result for as long as its EXEC setting says.
class LookupRunner {
 public:
  // The result that still stands for this change, if there is one.
  const mapping::LookupRow* standing(const params::Lookup& lookup, Position transaction, Position change);
  const mapping::LookupRow& run(target::Sink& target, const params::Lookup& lookup,
                                std::span<const Value> parameters, Position transaction, Position change);
  // A statement that is rolled back has not run. This forgets those from this change on.
  void forget_from(Position change);
  void forget_from(Position change, std::span<const params::Lookup> only);

 private:
  struct Result {
    mapping::LookupRow row;
    Position transaction;
    Position change;
  };
  // Maps share a SOURCEROW result by its id; any other belongs to its own clause.
  using Key = std::pair<const params::Lookup*, std::string_view>;
  static Key key_of(const params::Lookup& lookup);

  std::map<Key, Result> results_;
};

}  // namespace trailkeep::apply
