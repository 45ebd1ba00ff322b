#pragma once

#include <string>

#include "sqlite/native.h"
#include "trailkeep/value/column_type.h"
#include "trailkeep/value/value.h"

namespace trailkeep::target::sqlite {

enum class Typing { Flexible, Strict };  // of a table

// What a declared type means, within what its affinity lets the column keep.
ColumnType column_type(std::string_view declared, Typing typing = Typing::Flexible);
ColumnType storage_type(const ColumnType& wanted);
// Of a type that storage_type() gave.
std::string declaration(const ColumnType& type);

// Gives values the storage class in which SQLite keeps them exactly. The text that it makes lasts until
// clear().
class Storer {
 public:
  // NULL, Text, Bytes, a Float or a whole Decimal, for a column of `type` if that is known.
  Value stored(const ColumnType* type, const Value& value);
  // Returns SQLite's result code.
  int bind(sqlite3_stmt* statement, int index, const ColumnType* type, const Value& value);
  void clear() { arena_.clear(); }

 private:
  Value as_number(const Value& exact);

  Arena arena_;
  std::string text_;
};

// Valid until the statement's next step.
Value read_column(sqlite3_stmt* statement, int index, const ColumnType& type, Arena& arena);

}  // namespace trailkeep::target::sqlite
