#pragma once

#include <map>
#include <span>
#include <string>

#include "column_layout.h"
#include "trailkeep/trail/change.h"
#include "trailkeep/value/charset.h"

namespace trailkeep::trail {

// Turns values into column lists.
class RowEncoder {
 public:
  explicit RowEncoder(ByteOrder order) : order_(order) {}

  // Throws a RowError that names the column.
  std::string encode(const TableDef& table, std::span<const Value> row);

 private:
  std::string bytes_of(const TableDef& table, const ColumnDef& column, const Value& value);
  std::string in_charset(const TableDef& table, const ColumnDef& column, std::string_view utf8);

  ByteOrder order_;
  std::map<int32_t, std::optional<Charset>> charsets_;
  Arena arena_;
};

}  // namespace trailkeep::trail
