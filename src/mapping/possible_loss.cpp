#include "trailkeep/mapping/fit.h"

namespace trailkeep::mapping {
namespace {

using Family = ColumnType::Family;

bool is_numeric(Family family) {
  return family == Family::Integer || family == Family::Decimal || family == Family::Float;
}

bool is_temporal(Family family) { return family >= Family::Date && family <= Family::TimestampTz; }

std::string number_loss(const ColumnType& source, const ColumnType& target) {
  if (target.family == Family::Float) {
    const bool fits = source.family == Family::Float && source.bits <= target.bits;
    return fits ? "" : "a number with more digits than a float keeps stops the group";
  }
  const auto scale = [](const ColumnType& type) { return type.family == Family::Integer ? 0 : type.scale; };
  if (scale(target) && !scale(source)) return "fractions are rounded if they are longer than the column's";
  if (scale(target) && *scale(source) > *scale(target)) return "fractions are rounded";
  if (target.stored_as_float && source.family != Family::Integer) {
    return "a number of more than 15 digits stops the group";
  }
  const bool unbounded = source.family != Family::Integer && source.precision == 0;
  return unbounded && target.precision != 0 ? "a number that is too large stops the group" : "";
}

std::string time_loss(const ColumnType& source, const ColumnType& target) {
  if ((source.family == Family::Time) != (target.family == Family::Time)) return "no value fits";
  if (target.family == Family::Date && source.family != Family::Date) return "a time of day stops the group";
  if (source.keeps_offset && !target.keeps_offset) {
    return target.family == Family::TimestampTz ? "the instant is kept, but not its offset"
                                                : "a time with an offset stops the group";
  }
  return source.fraction_digits > target.fraction_digits ? "the last digits of a second are dropped" : "";
}

}  // namespace

std::string possible_loss(const ColumnType& source, const ColumnType& target) {
  if (source.family == Family::Other)
    return "the source type is not supported; leave it out with exclude_columns";
  if (source.family == target.family && (source.family == Family::Boolean || source.family == Family::Uuid))
    return "";
  if (is_numeric(source.family) && is_numeric(target.family)) return number_loss(source, target);
  if (is_temporal(source.family) && is_temporal(target.family)) return time_loss(source, target);
  if (target.family == Family::Text || target.family == Family::Bytes) {
    if (source.family == Family::Bytes && target.family == Family::Text) return "binary data stops the group";
    const bool longer = target.max_length != 0 && source.max_length > target.max_length;
    return longer ? "a value that is too long stops the group" : "";
  }
  return target.family == Family::Any ? "" : "a value that does not convert stops the group";
}

}  // namespace trailkeep::mapping
