#include "trailkeep/mapping/fit.h"

namespace trailkeep::mapping {
namespace {

using Family = ColumnType::Family;

bool is_numeric(Family family) {
  return family == Family::Integer || family == Family::Decimal || family == Family::Float;
}

bool is_temporal(Family family) { return family >= Family::Date && family <= Family::TimestampTz; }

bool gives_up_digits(Fitting::Excess excess) {
  return excess == Fitting::Excess::Round || excess == Fitting::Excess::Truncate;
}

// The most digits before the point; nothing if there is no limit.
std::optional<int> whole_digits_in(const ColumnType& type) {
  if (type.family == Family::Integer) return (type.bits - (type.is_unsigned ? 0 : 1)) * 1233 / 4096 + 1;
  return type.precision == 0 ? std::nullopt : std::optional(type.precision - type.scale.value_or(0));
}

std::string number_loss(const ColumnType& source, const ColumnType& target, Fitting::Excess excess) {
  const auto scale = [](const ColumnType& type) { return type.family == Family::Integer ? 0 : type.scale; };
  if (scale(target) && (!scale(source) || *scale(source) > *scale(target))) {
    return fmt::format("a fraction that is longer than the column's {}",
                       !gives_up_digits(excess)           ? "stops the group"
                       : excess == Fitting::Excess::Round ? "is rounded"
                                                          : "is truncated");
  }
  if (target.family == Family::Float && (source.family != Family::Float || source.bits > target.bits))
    return "a number with more digits than a float keeps stops the group";
  if (target.stored_as_float && source.family != Family::Integer)
    return "a number of more than 15 digits stops the group";
  // A trail's binary numbers are wider than their columns, so only a declared precision is evidence.
  const bool is_declared = source.family != Family::Integer && source.holds_non_finite;
  if (is_declared && whole_digits_in(target) &&
      whole_digits_in(source).value_or(INT32_MAX) > *whole_digits_in(target))
    return "a number that is too large stops the group";
  return "";
}

std::string time_loss(const ColumnType& source, const ColumnType& target, Fitting::Excess excess) {
  if ((source.family == Family::Time) != (target.family == Family::Time)) return "no value fits";
  if (target.family == Family::Date && source.family != Family::Date) return "a time of day stops the group";
  if (source.keeps_offset && !target.keeps_offset) {
    return target.family == Family::TimestampTz ? "the instant is kept, but not its offset"
                                                : "a time with an offset stops the group";
  }
  if (source.fraction_digits <= target.fraction_digits) return "";
  return fmt::format("a second with more than {} digits {}", target.fraction_digits,
                     gives_up_digits(excess) ? "is cut" : "stops the group");
}

}  // namespace

std::string possible_loss(const ColumnType& source, const ColumnType& target, Fitting::Excess excess) {
  if (source.family == Family::Other)
    return "the source type is not supported; leave it out with exclude_columns";
  if (source.family == target.family && (source.family == Family::Boolean || source.family == Family::Uuid))
    return "";
  if (is_numeric(source.family) && is_numeric(target.family)) return number_loss(source, target, excess);
  if (is_temporal(source.family) && is_temporal(target.family)) return time_loss(source, target, excess);
  if (target.family == Family::Text || target.family == Family::Bytes) {
    if (source.family == Family::Bytes && target.family == Family::Text) return "binary data stops the group";
    const bool longer = target.max_length != 0 && source.max_length > target.max_length;
    return longer ? "a value that is too long stops the group" : "";
  }
  if (target.syntax == ColumnType::Syntax::Money && source.scale == 2) return "";
  return target.family == Family::Any ? "" : "a value that does not convert stops the group";
}

}  // namespace trailkeep::mapping
