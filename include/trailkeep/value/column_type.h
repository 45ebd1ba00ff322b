#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace trailkeep {

// What a column can hold, in terms that no database owns. Describes source and target columns alike.
struct ColumnType {
  // Beside each: the kind of Value that a target is given for it.
  enum class Family : uint8_t {
    Text,         // Text
    Bytes,        // Bytes
    Integer,      // Decimal of scale 0; BigDecimal above 2^63 - 1
    Decimal,      // Decimal or BigDecimal, at the column's scale if it has one
    Float,        // Float
    Boolean,      // Decimal 0 or 1
    Date,         // DateTime, DateOnly
    Time,         // DateTime, TimeOnly
    Timestamp,    // DateTime; with no zone unless keeps_offset
    TimestampTz,  // DateTime with a zone: an instant
    Uuid,         // Text, 36 characters in lower case
    Other,        // Text, for the database to parse; in a source, a type whose bytes are not known
    Any,          // any kind: a SQLite column with no declared type
  };

  Family family = Family::Other;

  // Text and Bytes
  uint64_t max_length = 0;          // 0: no limit
  bool length_in_bytes = false;     // for Text; otherwise in characters
  bool padded = false;              // CHAR(n) or BINARY(n)
  bool holds_nul = true;            // also for Other
  bool takes_octal_escape = false;  // which then counts as one byte

  // Integer and Float
  uint8_t bits = 0;
  bool is_unsigned = false;

  // Decimal and Float
  int precision = 0;             // 0: no limit
  std::optional<int> scale;      // nothing: each value has its own
  bool holds_non_finite = true;  // NaN and the infinities
  bool holds_negative_zero = true;
  bool stored_as_float = false;  // SQLite's NUMERIC: exact only for 64-bit integers and what a double keeps

  // Time, Timestamp and TimestampTz
  uint8_t fraction_digits = 0;
  bool keeps_offset = false;  // the value's own offset is stored, not just the instant
  // Also for Date: PostgreSQL's infinities, years outside 1 to 9999 and 24:00:00, each given as Text.
  bool holds_far_times = false;
  // Likewise MySQL's zero dates, and its times of up to 838 hours.
  bool holds_zero_dates = false;
  bool stored_as_text = false;  // so it holds both of those

  // Integer: MySQL's BIT(n)
  bool is_bit_string = false;

  // Other: the types whose text the database would round, cut or misread without a word.
  enum class Syntax : uint8_t {
    Unknown,
    Money,
    ObjectId,  // or a transaction's; of 32 bits, unless `bits` has more
    Bits,
    Network,
    MacAddress,
    Interval,    // with fraction_digits and least_field
    ZonedTime,   // with fraction_digits
    Jsonb,       // keeps one of two members with the same name
    BinaryJson,  // MySQL's, which also keeps numbers as doubles
    // With TargetColumn::inner.
    Array,
    Range,
    Record,
  };
  enum class Field : uint8_t { Second, Minute, Hour, Day, Month, Year };
  Syntax syntax = Syntax::Unknown;
  Field least_field = Field::Second;

  bool operator==(const ColumnType&) const = default;
};

// For messages, as in "decimal(12,2)".
std::string to_string(const ColumnType& type);

}  // namespace trailkeep
