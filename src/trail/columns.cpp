#include "column_layout.h"
#include "trailkeep/trail/writer.h"

namespace trailkeep::trail {
namespace {

ColumnDef oracle_column(std::string name, uint16_t type, uint16_t sub, uint16_t native, uint32_t length) {
  return {std::move(name), type, sub, native, length, length};
}

ColumnDef oracle_time_column(std::string name, uint16_t native, uint32_t length, uint16_t last_field) {
  ColumnDef column = oracle_column(std::move(name), data_type::kDateTime, 0, native, length);
  column.last_date_field = last_field;
  return column;
}

}  // namespace

ColumnDef varchar_column(std::string name, uint32_t length) {
  return oracle_column(std::move(name), data_type::kVaryingText, 0, oracle::kVarchar2, length);
}

ColumnDef char_column(std::string name, uint32_t length) {
  return oracle_column(std::move(name), data_type::kFixedText, 0, oracle::kChar, length);
}

ColumnDef raw_column(std::string name, uint32_t length) {
  return oracle_column(std::move(name), data_type::kVaryingText, subtype::kBinary, oracle::kRaw, length);
}

ColumnDef number_column(std::string name) {
  return oracle_column(std::move(name), data_type::kVaryingText, subtype::kNumber, oracle::kNumber, 50);
}

ColumnDef number_column(std::string name, int precision, int scale) {
  ColumnDef column =
      oracle_column(std::move(name), data_type::kInt64, subtype::kFixedNumber, oracle::kNumber, 8);
  column.external_length = static_cast<uint32_t>(precision + 2);
  column.scale = static_cast<int16_t>(scale);
  return column;
}

ColumnDef double_column(std::string name) {
  return oracle_column(std::move(name), data_type::kDouble, 0, oracle::kBinaryDouble, 8);
}

ColumnDef date_column(std::string name) {
  return oracle_time_column(std::move(name), oracle::kDate, 19, date_field::kSecond);
}

ColumnDef timestamp_column(std::string name) {
  return oracle_time_column(std::move(name), oracle::kTimestamp, 29, date_field::kFraction);
}

ColumnDef timestamp_tz_column(std::string name) {
  return oracle_time_column(std::move(name), oracle::kTimestampTz, 36, date_field::kFraction);
}

ColumnDef as_key(ColumnDef column) {
  column.key = true;
  return column;
}

}  // namespace trailkeep::trail
