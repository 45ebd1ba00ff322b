#pragma once

#include <cstdint>

#include "trailkeep/trail/table_def.h"

namespace trailkeep::trail {

namespace data_type {
inline constexpr uint16_t kFixedText = 0;     // and 1 and 2
inline constexpr uint16_t kVaryingText = 64;  // and 65 and 66
inline constexpr uint16_t kInt16 = 130;       // then unsigned, and the same for 32 and 64 bits
inline constexpr uint16_t kInt64 = 134;
inline constexpr uint16_t kUint64 = 135;
inline constexpr uint16_t kNativeFloat = 140;
inline constexpr uint16_t kNativeDouble = 141;
inline constexpr uint16_t kFloat = 142;
inline constexpr uint16_t kDouble = 143;
inline constexpr uint16_t kVaryingDateTime = 191;
inline constexpr uint16_t kDateTime = 192;
inline constexpr uint16_t kFirstInterval = 195;
inline constexpr uint16_t kLastInterval = 212;
// Ours, for ASSUMETARGETDEFS: see assumed.h.
inline constexpr uint16_t kAssumed = 0xFFFF;
}  // namespace data_type

// Native type codes.
namespace oracle {
constexpr uint16_t kVarchar2 = 1;
constexpr uint16_t kNumber = 2;
constexpr uint16_t kDate = 12;
constexpr uint16_t kRaw = 23;
constexpr uint16_t kChar = 96;
constexpr uint16_t kBinaryDouble = 101;
constexpr uint16_t kTimestamp = 187;
constexpr uint16_t kTimestampTz = 188;
}  // namespace oracle

namespace subtype {
inline constexpr uint16_t kUtf16 = 1;
inline constexpr uint16_t kNumber = 2;
inline constexpr uint16_t kFixedNumber = 3;
inline constexpr uint16_t kBinary = 4;
inline constexpr uint16_t kPadded = 5;
inline constexpr uint16_t kAscii = 6;
inline constexpr uint16_t kUtf8 = 7;
inline constexpr uint16_t kUtf8Number = 27;
inline constexpr uint16_t kUtf8FixedNumber = 37;
}  // namespace subtype

namespace date_field {
inline constexpr uint16_t kYear = 0;
inline constexpr uint16_t kHour = 3;
inline constexpr uint16_t kSecond = 5;
inline constexpr uint16_t kFraction = 6;
}  // namespace date_field

// The null indicator of our own form of a cell, whose value follows a 32-bit length.
inline constexpr uint16_t kLongCellIndicator = 0x544B;
inline constexpr size_t kLongestShortCell = 65533;

// How a column's values are written.
struct ColumnLayout {
  enum class Form : uint8_t { Text, Bytes, NumberText, TimeText, Integer, Float, Assumed, Unknown };

  Form form = Form::Unknown;
  bool counted = false;  // has a length of its own in front
  uint8_t width = 0;     // of an Integer or Float, in bytes
  bool is_unsigned = false;
};

ColumnLayout layout_of(const ColumnDef& column);

// Db2's TIMESTAMP(10) to TIMESTAMP(12). No target has a time so fine, so its form is Text.
bool is_fine_timestamp(const ColumnDef& column);

}  // namespace trailkeep::trail
