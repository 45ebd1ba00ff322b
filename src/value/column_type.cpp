#include "trailkeep/value/column_type.h"

#include <fmt/core.h>

namespace trailkeep {

std::string to_string(const ColumnType& type) {
  using Family = ColumnType::Family;
  const auto sized = [&](std::string_view name) {
    return type.max_length == 0 ? std::string(name) : fmt::format("{}({})", name, type.max_length);
  };
  switch (type.family) {
    case Family::Text: return sized(type.padded ? "char" : "text");
    case Family::Bytes: return sized("bytes");
    case Family::Integer:
      return fmt::format("{}-bit {}integer", type.bits, type.is_unsigned ? "unsigned " : "");
    case Family::Decimal:
      return type.precision == 0 ? "decimal"
                                 : fmt::format("decimal({},{})", type.precision, type.scale.value_or(0));
    case Family::Float: return fmt::format("{}-bit float", type.bits);
    case Family::Boolean: return "boolean";
    case Family::Date: return "date";
    case Family::Time: return fmt::format("time({})", type.fraction_digits);
    case Family::Timestamp: return fmt::format("timestamp({})", type.fraction_digits);
    case Family::TimestampTz: return fmt::format("timestamp({}) with time zone", type.fraction_digits);
    case Family::Uuid: return "uuid";
    case Family::Other: return "other";
    case Family::Any: break;
  }
  return "any";
}

}  // namespace trailkeep
