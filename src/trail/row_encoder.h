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

  // With the layout of each column. Throws a RowError that names the column.
  void append(std::string& list, const TableDef& table, std::span<const ColumnLayout> layouts,
              std::span<const Value> row);

 private:
  bool append_as_it_is(std::string& list, size_t index, int scale, ColumnLayout layout,
                       const Value& value) const;
  std::string bytes_of(const TableDef& table, const ColumnDef& column, ColumnLayout layout,
                       const Value& value);
  std::string in_charset(const TableDef& table, const ColumnDef& column, std::string_view utf8);

  ByteOrder order_;
  std::map<int32_t, std::optional<Charset>> charsets_;
  Arena arena_;
};

}  // namespace trailkeep::trail
