#pragma once

#include <string>

#include "sqlite/native.h"
#include "trailkeep/value/column_type.h"
#include "trailkeep/value/value.h"

namespace trailkeep::target::sqlite {

// What a declared type means, within what its affinity lets the column keep.
ColumnType column_type(std::string_view declared, bool strict_table = false);
ColumnType storage_type(const ColumnType& wanted);
// Of a type that storage_type() gave.
std::string declaration(const ColumnType& type);

// Binds values, each for a column of `type` if that is known. The text that it makes lasts until clear().
class Binder {
 public:
  // Returns SQLite's result code.
  int bind(sqlite3_stmt* statement, int index, const ColumnType* type, const Value& value);
  void clear() { arena_.clear(); }

 private:
  int bind_as_number(sqlite3_stmt* statement, int index, const Value& exact);

  Arena arena_;
  std::string text_;
};

// Valid until the statement's next step.
Value read_column(sqlite3_stmt* statement, int index, const ColumnType& type, Arena& arena);

}  // namespace trailkeep::target::sqlite
