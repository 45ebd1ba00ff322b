#pragma once

#include <optional>
#include <string_view>

#include "trailkeep/value/column_type.h"
#include "trailkeep/value/value.h"

namespace trailkeep::target {

using Family = ColumnType::Family;

// A value that a database gave as text, as its family's kind. What that kind cannot hold, such as a date of
// `infinity`, stays Text. The result may point into `text`.
Value read_cell(const ColumnType& type, std::string_view text, Arena& arena);

// A type as SQL declares it, as in `DECIMAL(12, 2) unsigned`.
struct DeclaredType {
  explicit DeclaredType(std::string_view text);

  std::string name;  // what precedes the brackets, in lower case
  std::optional<int> first;
  std::optional<int> second;
};

}  // namespace trailkeep::target
