#pragma once

#include <string>
#include <vector>

#include "record.h"

// The records that make a trail self-describing.
namespace trailkeep::trail {

enum class MetadataKind : uint8_t { Database = 1, Table = 2, TableReference = 3 };

// What a table's definition takes from its database's.
struct DatabaseDef {
  int32_t charset = kUnknownCharset;
  int32_t national_charset = 1;
  std::string time_zone;

  bool operator==(const DatabaseDef&) const = default;
};

inline DatabaseDef database_of(const TableDef& table) {
  return {table.database_charset, table.national_charset, table.time_zone};
}

inline TableDef table_in(const DatabaseDef& database, std::string_view name, TableDef table = {}) {
  table.name = name;
  table.database_charset = database.charset;
  table.national_charset = database.national_charset;
  table.time_zone = database.time_zone;
  return table;
}

// Both throw Error(Data), with no place.
DatabaseDef parse_database_definition(std::string_view data, ByteOrder order);
// With no name, and nothing of its database.
TableDef parse_table_definition(std::string_view data, ByteOrder order);

NewRecord database_record(const DatabaseDef& database, uint16_t index, ByteOrder order, Instant time);
// It may be too long for one record.
NewRecord table_record(const TableDef& table, uint16_t database_index, uint16_t index, ByteOrder order,
                       Instant time);

}  // namespace trailkeep::trail
