#pragma once

#include <cstdint>

#include "trailkeep/value/table_schema.h"
#include "trailkeep/value/value.h"

namespace trailkeep {

// How updates and deletes find their row. It lives as long as the plan that made it.
struct RowKey {
  ColumnList columns;
  // A unique key lies within `columns`. If not, or if a key value is NULL (which matches NULL), a write
  // touches only the first matching row in storage order.
  bool unique = false;
};

// One statement's worth of change to a target table. Its values already fit their columns.
struct RowWrite {
  enum class Kind : uint8_t { Insert, Update, Delete, Truncate };

  const TableSchema* table = nullptr;
  Kind kind = Kind::Insert;
  // Insert and Update: one for each of the table's columns. An absent one is left to its default, or as it
  // is. An update sets at least one.
  const Value* values = nullptr;
  // Update and Delete: one value, never absent, for each of the key's columns.
  const RowKey* key = nullptr;
  const Value* key_values = nullptr;
};

}  // namespace trailkeep
