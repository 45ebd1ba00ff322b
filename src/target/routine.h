#pragma once

#include <span>
#include <string>
#include <vector>

#include "trailkeep/value/table_schema.h"
#include "trailkeep/value/value.h"

namespace trailkeep::target {

// A stored procedure or function, as the catalog shows it.
struct Routine {
  struct Parameter {
    std::string name;
    bool in = false;
    bool out = false;
    std::string type;
  };

  TableName name;
  bool is_function = false;
  std::vector<Parameter> parameters;

  // For each parameter, the value given under its name, or absent.
  std::vector<Value> arrange(std::span<const std::string> names, std::span<const Value> values) const;
};

// Of those that differ from `name` at most in case, the first that takes all these parameters; one of exactly
// that name comes before the others. A Config error if there is none.
const Routine& choose_routine(std::span<const Routine> candidates, const TableName& name,
                              std::span<const std::string> parameter_names);

}  // namespace trailkeep::target
