#include "trailkeep/trail/column_meaning.h"

#include <charconv>

#include "column_layout.h"

namespace trailkeep::trail {
namespace {

// By the id of the column's base type.
Meaning meaning_of_postgres_text(const ColumnDef& column) {
  enum : uint16_t {
    kChar = 18,
    kName = 19,
    kText = 25,
    kOid = 26,
    kMoney = 790,
    kBpchar = 1042,
    kVarchar = 1043,
    kBit = 1560,
    kVarbit = 1562,
  };
  const std::string& name = column.native_name;
  switch (column.native_type) {
    case kUserEnumType:
      return name.ends_with("citext") || name.ends_with("[]") ? Meaning::Opaque : Meaning::UserType;
    case kChar:
    case kName:
    case kText:
    case kVarchar: return Meaning::Text;
    case kBpchar: return Meaning::PaddedText;
    case kOid: return Meaning::Number;
    case kMoney: return Meaning::Money;
    case kBit: return Meaning::Bits;
    case kVarbit: return Meaning::VaryingBits;
    default: return Meaning::Opaque;
  }
}

// As in numeric(9,2), which is how the server prints every numeric that has a precision.
ColumnType declared_numeric(std::string_view name) {
  constexpr std::string_view kStart = "numeric(";
  ColumnType type{.family = ColumnType::Family::Decimal};
  if (!name.starts_with(kStart)) return type;
  const char* comma = std::from_chars(name.begin() + kStart.size(), name.end(), type.precision).ptr;
  if (comma != name.end()) std::from_chars(comma + 1, name.end(), type.scale.emplace());
  return type;
}

}  // namespace

Meaning meaning_of(const ColumnDef& column) {
  using Family = ColumnType::Family;
  const ColumnType type = type_of(column);
  switch (type.family) {
    case Family::Text:
      if (is_fine_timestamp(column)) return Meaning::Time;
      if (!column.native_name.empty()) return meaning_of_postgres_text(column);
      return type.padded ? Meaning::PaddedText : Meaning::Text;
    case Family::Integer:
    case Family::Decimal:
    case Family::Float: return Meaning::Number;
    case Family::Boolean: return Meaning::Boolean;
    case Family::Date:
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz: return Meaning::Time;
    case Family::Uuid: return Meaning::Uuid;
    case Family::Bytes:
    case Family::Other:
    case Family::Any: break;
  }
  return Meaning::Unknown;
}

ColumnType replica_type_of(const ColumnDef& column) {
  using Family = ColumnType::Family;
  const ColumnType type = type_of(column);
  const Meaning meaning = meaning_of(column);
  if (meaning == Meaning::Money)
    return {.family = Family::Decimal, .precision = 19, .scale = 2, .holds_non_finite = false};
  if (meaning == Meaning::Number && type.family == Family::Text)
    return {.family = Family::Integer, .bits = 32, .is_unsigned = true, .holds_non_finite = false};
  return type.family == Family::Decimal && !column.native_name.empty() ? declared_numeric(column.native_name)
                                                                       : type;
}

}  // namespace trailkeep::trail
