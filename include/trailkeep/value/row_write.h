#pragma once

#include <cstdint>

#include "trailkeep/value/table_schema.h"
#include "trailkeep/value/value.h"

namespace trailkeep {

// How updates and deletes find their row. It lives as long as the plan that made it.
struct RowKey {
  ColumnList columns;
  // A unique key lies within `columns`. If not, or if a key value is NULL (which matches NULL), several rows
  // can match: a write then touches the first in storage order, or is refused with a RowError.
  bool unique = false;
  enum class Several : uint8_t { TakeFirst, Refuse };
  Several several = Several::TakeFirst;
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

  // Of an update or delete: whether an index keeps a second row from matching.
  bool has_unique_key() const {
    for (size_t i = 0; i < key->columns.size(); ++i) {
      if (key_values[i].is_null()) return false;
    }
    return key->unique;
  }
  bool refuses_several() const { return key->several == RowKey::Several::Refuse && !has_unique_key(); }
};

}  // namespace trailkeep
