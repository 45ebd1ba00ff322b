#pragma once

#include <algorithm>
#include <limits>

#include "trailkeep/mapping/counts.h"
#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/value/meaning.h"
#include "trailkeep/value/number.h"
#include "trailkeep/value/table_schema.h"
#include "trailkeep/value/value.h"

namespace trailkeep::mapping {

// `type` is an Integer.
inline bool is_in_range(int64_t number, const ColumnType& type) {
  const int64_t beyond = number >> std::min(type.is_unsigned ? type.bits : type.bits - 1, 63);
  return beyond == 0 || (beyond == -1 && !type.is_unsigned);
}

// How one value is to be fitted.
struct Fitting {
  // For digits after the point that the column cannot hold. Those of a second are cut, and never rounded.
  enum class Excess : uint8_t { Stop, StopInKey, Round, Truncate };

  Meaning meaning = Meaning::Unknown;
  Excess excess = Excess::Stop;
  bool same_type = false;       // it comes from a column of this very type
  bool is_merging_key = false;  // two keys that become one would not be refused as duplicates
};

// Makes values fit target columns, so that the database has nothing left to cut, round or guess.
class Fitter {
 public:
  // `trail_zone` is the source database's, which the group may overrule.
  explicit Fitter(const params::ReplicatSpec& group, std::string_view trail_zone = {});

  // The value as its column takes it, with its bytes in `arena`. Absent and NULL pass. Digits that `how`
  // gives up are counted; any other loss is a RowError that names the column.
  [[gnu::always_inline]] Value fit(const Value& value, const TargetColumn& column, Arena& arena,
                                   Counts& counts, Fitting how = {}) const {
    // Most values need nothing done. These tests must pass only what convert() would treat in the same way.
    const ColumnType& type = column.type;
    if (value.kind() == Value::Kind::Decimal) {
      if (plainly_fits(value.as_decimal(), type)) return value;
    } else if (value.kind() == Value::Kind::Text) {
      if (plainly_fits(value.view(), type)) return value.kept_in(arena);
    } else if (value.kind() == Value::Kind::DateTime) {
      if (DateTime time = value.as_date_time(); plainly_fits(time, type)) {
        time.fraction_digits = std::min(time.fraction_digits, type.fraction_digits);
        return Value::date_time(time);
      }
    } else if (value.is_absent() || value.is_null()) {
      return value;
    }
    return convert(value, column, {how, arena, counts});
  }

  // What one call of fit() works with.
  struct Work : Fitting {
    Arena& arena;
    Counts& counts;
  };

 private:
  static bool plainly_fits(Decimal number, const ColumnType& type) {
    if (type.family == ColumnType::Family::Integer)
      return number.scale == 0 && is_in_range(number.coefficient, type);
    if (type.family != ColumnType::Family::Decimal || number.scale != type.scale.value_or(number.scale))
      return false;
    const int most_digits = type.stored_as_float ? std::numeric_limits<double>::digits10 : kSmallDigits;
    const int64_t limit = kPowersOfTen[static_cast<size_t>(
        type.precision > 0 ? std::min(type.precision, most_digits) : most_digits)];
    return number.coefficient < limit && number.coefficient > -limit && number.scale <= most_digits;
  }
  bool plainly_fits(std::string_view text, const ColumnType& type) const {
    return type.family == ColumnType::Family::Text &&
           (type.max_length == 0 || text.size() <= type.max_length) &&
           !(type.padded && text.ends_with(' ')) &&
           (type.holds_nul || (!escape_nul_ && text.find('\0') == text.npos));
  }
  static bool plainly_fits(const DateTime& time, const ColumnType& type) {
    return type.family == ColumnType::Family::Timestamp && time.parts == DateTime::Parts::Both &&
           time.zone == DateTime::Zone::None &&
           (time.fraction_digits <= type.fraction_digits ||
            time.nanos % nanos_per_digit(type.fraction_digits) == 0);
  }

  Value convert(Value value, const TargetColumn& column, const Work& work) const;
  Value fit_type(const Value& value, const TargetColumn& column, const Work& work) const;
  Value fit_text(const Value& value, const ColumnType& type, const Work& work) const;
  Value fit_other(const Value& value, const TargetColumn& column, const Work& work) const;

  bool backslashes_are_escaped_;  // by the decoder
  bool escape_nul_;
  std::optional<TimeZone> source_zone_;
};

// Why some value of type `source` might not fit `target`, or might be rounded; empty if all fit.
std::string possible_loss(const ColumnType& source, const ColumnType& target,
                          Fitting::Excess excess = Fitting::Excess::Stop);

}  // namespace trailkeep::mapping
