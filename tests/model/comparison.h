#pragma once

#include <functional>
#include <stdexcept>

#include "model/model.h"

namespace trailkeep::test {

// A promise of the product's has been broken.
struct Violation : std::runtime_error {
  using runtime_error::runtime_error;
};

// What a checkpoint row says.
struct Standing {
  size_t transactions = 0;
  uint64_t revision = 0;
  Position position;
};

// Holds a target against the model, after the transactions that the target's own checkpoint names. Any
// difference is thrown as a Violation.
class Comparison {
 public:
  // Gives each row as `a|b|NULL`, and none for a table that does not exist.
  using Query = std::function<std::vector<std::string>(const std::string& sql)>;

  // `own_prefix` goes before the names of trailkeep's own tables.
  Comparison(const Model& model, Query query, std::string own_prefix)
      : model_(model), query_(std::move(query)), own_prefix_(std::move(own_prefix)) {}

  // Each cell of each table. Nothing may commit meanwhile.
  Standing of_all_rows() const;
  // The number of rows in each table, by one statement, so that a group may be running.
  Standing of_counts() const;

 private:
  Standing standing_in(std::string_view row) const;

  const Model& model_;
  Query query_;
  std::string own_prefix_;
};

}  // namespace trailkeep::test
