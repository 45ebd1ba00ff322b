#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trailkeep/value/value.h"

namespace trailkeep {

// What a value stands for, where its kind does not show it: a trail carries many types as text.
enum class Meaning : uint8_t {
  Unknown,
  Computed,    // an expression made it, so it is no source value
  Text,        // whose trailing blanks count
  PaddedText,  // whose trailing blanks do not
  Number,
  Boolean,
  Uuid,
  Time,         // a date, a time or both; as Text if a DateTime cannot hold it
  Money,        // as in -$1,234.50
  Bits,         // as in 0101, of one length in the whole column
  VaryingBits,  // so 01 is not 1
  UserType,     // an enum or the like: equal values have equal text, but its order is not known
  Csn,
  Opaque,  // an interval, an array or the like, whose text gives neither equality nor order
};

// As to_exact_number, but also for money and for bits, which are a binary number of up to 64 digits.
std::optional<Value> number_meant(const Value& value, Meaning meaning, Arena& arena);

// 1, t, true, y, yes and their opposites, in any case.
std::optional<bool> boolean_meant(const Value& value);

// Sixteen bytes, or their hex with any dashes and braces, as 36 characters in lower case.
std::optional<Value> uuid_meant(const Value& value, Arena& arena);

}  // namespace trailkeep
