#include "assumed.h"

#include <algorithm>

#include "tokens.h"
#include "trailkeep/value/number.h"

namespace trailkeep::trail {
namespace {

constexpr uint16_t kAssumedHasScale = 1;
constexpr uint16_t kAssumedPadded = 2;
constexpr uint16_t kAssumedKeepsOffset = 4;
constexpr uint16_t kAssumedUnsigned = 8;

ColumnDef assume_column(const TargetColumn& target) {
  const ColumnType& type = target.type;
  const bool whole = type.family == ColumnType::Family::Integer;
  const bool sized = whole || type.family == ColumnType::Family::Float;
  return {
      .name = target.name,
      .data_type = data_type::kAssumed,
      .subtype = static_cast<uint16_t>(type.family),
      .native_type = static_cast<uint16_t>(
          (whole || type.scale ? kAssumedHasScale : 0) | (type.padded ? kAssumedPadded : 0) |
          (type.keeps_offset ? kAssumedKeepsOffset : 0) | (type.is_unsigned ? kAssumedUnsigned : 0)),
      .length = static_cast<uint32_t>(std::min<uint64_t>(sized ? type.bits : type.max_length, UINT32_MAX)),
      .external_length = static_cast<uint32_t>(type.precision),
      .scale = static_cast<int16_t>(type.scale.value_or(0)),
      .last_date_field = type.fraction_digits};
}

bool has_control_bytes(std::string_view bytes) {
  return std::ranges::any_of(bytes,
                             [](char c) { return c >= 0 && c < ' ' && c != '\t' && c != '\n' && c != '\r'; });
}

// Whether the bytes, read as a scaled integer, give a number that the target column could hold.
bool fits_as_integer(const ColumnType& type, std::string_view bytes) {
  int64_t number = 0;
  if (bytes.size() == 2) {
    number = static_cast<int16_t>(load<uint16_t>(bytes.data(), ByteOrder::Big));
  } else if (bytes.size() == 4) {
    number = static_cast<int32_t>(load<uint32_t>(bytes.data(), ByteOrder::Big));
  } else if (bytes.size() == 8) {
    number = static_cast<int64_t>(load<uint64_t>(bytes.data(), ByteOrder::Big));
  } else {
    return false;
  }
  if (type.family == ColumnType::Family::Integer) {
    return type.bits >= 64 || type.bits == 0 || number >> type.bits == 0 || number >> type.bits == -1;
  }
  return type.scale && (type.precision == 0 || whole_digits_of(Value::integer(number)) <= type.precision);
}

std::optional<ColumnLayout> infer_number(const ColumnType& type, std::string_view bytes, bool counted) {
  Arena arena;
  const bool as_text = counted && parse_number(bytes.substr(2), arena);
  if (type.family == ColumnType::Family::Float) {
    const bool as_float = bytes.size() == 4 || bytes.size() == 8;
    return as_text && !as_float ? std::optional(ColumnLayout{ColumnLayout::Form::NumberText, true})
                                : std::nullopt;
  }
  if (as_text == fits_as_integer(type, bytes)) return std::nullopt;
  if (as_text) return ColumnLayout{ColumnLayout::Form::NumberText, true};
  return ColumnLayout{ColumnLayout::Form::Integer, false, static_cast<uint8_t>(bytes.size()),
                      type.is_unsigned};
}

std::optional<ColumnLayout> infer(const ColumnType& type, std::string_view bytes, bool counted) {
  using Family = ColumnType::Family;
  using Form = ColumnLayout::Form;
  switch (type.family) {
    case Family::Text:
    case Family::Uuid:
      // Control bytes would betray a binary number or UTF-16.
      if (has_control_bytes(bytes.substr(counted ? 2 : 0))) return std::nullopt;
      if (counted && !has_control_bytes(bytes.substr(0, 2)) && type.padded) return std::nullopt;
      return ColumnLayout{Form::Text, counted};
    case Family::Bytes:
      if (counted == (type.padded && bytes.size() == type.max_length)) return std::nullopt;
      return ColumnLayout{Form::Bytes, counted};
    case Family::Integer:
    case Family::Decimal:
    case Family::Float: return infer_number(type, bytes, counted);
    case Family::Date:
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz: return ColumnLayout{Form::TimeText, counted};
    default: return std::nullopt;
  }
}

}  // namespace

TableDef assume_definition(const TableDef& undefined, const TableSchema& target) {
  TableDef table = undefined;
  table.columns.clear();
  for (const TargetColumn& column : target.columns) table.columns.push_back(assume_column(column));
  const ColumnList& key = target.unique_keys.empty() ? target.primary_key : target.unique_keys.front();
  for (const uint16_t index : key) table.columns[index].key = true;
  return table;
}

ColumnType assumed_type_of(const ColumnDef& column) {
  ColumnType type{.family = static_cast<ColumnType::Family>(column.subtype),
                  .padded = (column.native_type & kAssumedPadded) != 0,
                  .is_unsigned = (column.native_type & kAssumedUnsigned) != 0,
                  .precision = static_cast<int>(column.external_length),
                  .fraction_digits = static_cast<uint8_t>(column.last_date_field),
                  .keeps_offset = (column.native_type & kAssumedKeepsOffset) != 0};
  if (type.family == ColumnType::Family::Integer || type.family == ColumnType::Family::Float) {
    type.bits = static_cast<uint8_t>(column.length);
  } else {
    type.max_length = column.length;
    if ((column.native_type & kAssumedHasScale) != 0) type.scale = column.scale;
  }
  return type;
}

bool assumed_may_be_lob(const ColumnDef& column) {
  const ColumnType type = assumed_type_of(column);
  return (type.family == ColumnType::Family::Text || type.family == ColumnType::Family::Bytes) &&
         type.max_length == 0;
}

ColumnLayout infer_layout(const ColumnDef& column, std::string_view bytes, ByteOrder order) {
  if (const auto layout = infer(assumed_type_of(column), bytes, is_counted(bytes, order))) return *layout;
  fail(errors::kNotSupported,
       "the target's type does not show how the source wrote this value; ASSUMETARGETDEFS cannot be used "
       "here, so give a definitions file with sourcedefs");
}

}  // namespace trailkeep::trail
