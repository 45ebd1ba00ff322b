#pragma once

#include <vector>

#include "trailkeep/mapping/plan.h"

namespace trailkeep::mapping {

// A map's SQLEXEC clauses: their parameters going in, and their results coming out.
class Lookups {
 public:
  explicit Lookups(Scope& scope);

  bool empty() const { return parameters_.empty(); }
  // Forgets the last row's results, and lets `context` see the coming ones.
  void start_row(RowContext& context);
  // Runs those that come before the filters, or the rest.
  enum class Stage { BeforeFilter, AfterFilter };
  void run(Stage stage, trail::Change::Kind kind, const RowContext& context, Output& output);

 private:
  void run_one(size_t index, const RowContext& context, Output& output);

  const Scope& scope_;
  std::vector<std::vector<Expression>> parameters_;
  std::vector<Value> arguments_;
  std::vector<Value> results_;
};

}  // namespace trailkeep::mapping
