#include "trailkeep/mapping/fit.h"

#include <gmock/gmock.h>

#include "trailkeep/base/error.h"

namespace trailkeep::mapping {
namespace {

using Family = ColumnType::Family;

struct Case {
  Value value;
  ColumnType type;
  std::string result;  // the text, with * if it was rounded; or a piece of the error
};

void expect_each(const std::vector<Case>& cases, const params::ReplicatSpec& group = {}, Fitting how = {}) {
  for (const Case& one : cases) {
    Arena arena;
    Counts counts;
    try {
      const std::string text = to_text(Fitter(group).fit(one.value, {"c", one.type}, arena, counts, how));
      EXPECT_EQ(text + (counts[Count::RoundedValues] > 0 ? "*" : ""), one.result);
    } catch (const RowError& error) {
      EXPECT_THAT(error.what(),
                  testing::AllOf(testing::StartsWith("column c"), testing::HasSubstr(one.result)))
          << to_text(one.value);
    }
  }
}

Value text(std::string_view characters) { return Value::text(characters); }

TEST(Fit, IntegersKeepToTheirRange) {
  const ColumnType small{.family = Family::Integer, .bits = 16};
  const ColumnType large{.family = Family::Integer, .bits = 64};
  const ColumnType natural{.family = Family::Integer, .bits = 64, .is_unsigned = true};
  expect_each({{text("32767"), small, "32767"},
               {text("-32768"), small, "-32768"},
               {text("32768"), small, "out of range"},
               {text("-32769"), small, "out of range"},
               {text(" 2.50 "), small, "more digits after the point"},
               {text("2.00"), small, "2"},
               {text("two"), small, "not a number"},
               {text("NaN"), small, "NaN or infinite"},
               {text("-9223372036854775808"), large, "-9223372036854775808"},
               {text("9223372036854775808"), large, "out of range"},
               {text("18446744073709551615"), natural, "18446744073709551615"},
               {text("18446744073709551616"), natural, "out of range"},
               {text("-1"), natural, "out of range"},
               {Value::invalid(), small, "invalid"}});
}

TEST(Fit, DecimalsNeverLoseDigitsToAFloat) {
  const ColumnType loose{.family = Family::Decimal, .stored_as_float = true};
  const ColumnType single{.family = Family::Float, .bits = 32, .holds_non_finite = false};
  const ColumnType wide{.family = Family::Float, .bits = 64};
  expect_each({{text("1234567890.12345"), loose, "1234567890.12345"},
               {text("1234567890.123456"), loose, "more digits"},
               {text("9223372036854775807"), loose, "9223372036854775807"},
               {text("0.1"), single, "0.1"},
               {text("16777217"), single, "lose digits"},
               {Value::real(0.1234567891), single, "more digits"},
               {text("1e300"), single, "out of range"},
               {text("Infinity"), single, "NaN or infinite"},
               {text("-inf"), wide, "-Infinity"},
               {Value::real(0.1), {.family = Family::Decimal}, "0.1"}});
}

TEST(Fit, TextIsMeasuredAsItsColumnMeasures) {
  expect_each(
      {{text("äöü"), {.family = Family::Text, .max_length = 3}, "äöü"},
       {text("äöü"),
        {.family = Family::Text, .max_length = 5, .length_in_bytes = true},
        "6 bytes is too long"},
       {text("abc "), {.family = Family::Text, .max_length = 3}, "4 characters is too long"},
       {text("abc "), {.family = Family::Text, .max_length = 3, .padded = true}, "abc"},
       {Value::bytes("\xFF"), {.family = Family::Text}, "binary data"},
       {Value::bytes("ab"), {.family = Family::Bytes, .max_length = 3, .padded = true}, "would be padded"},
       {text("No"), {.family = Family::Boolean}, "0"},
       {text("2"), {.family = Family::Boolean}, "not true or false"}});
}

TEST(Fit, TimesLoseNothing) {
  const ColumnType stamp{.family = Family::Timestamp, .fraction_digits = 3};
  const ColumnType instant{.family = Family::TimestampTz, .fraction_digits = 6};
  const Value commit_time = Value::date_time(to_date_time(Instant(std::chrono::hours(-1))));
  params::ReplicatSpec group;
  group.source.time_zone = "Europe/Berlin";
  expect_each({{text("2026-01-01:23:59:59.9999"), stamp, "more digits of a second"},
               {text("2026-01-01:23:59:59.9990"), stamp, "2026-01-01 23:59:59.999"},
               {text("2026-01-01"), stamp, "2026-01-01 00:00:00"},
               {text("2026-01-01 10:00:00 +02:00"), stamp, "zone would be lost"},
               {text("10:00:00"), stamp, "no date"},
               {text("0000-00-00"), stamp, "not a valid date"},
               {text("2026-01-01 00:00:00"), {.family = Family::Date}, "2026-01-01"},
               {text("2026-01-01 00:00:01"), {.family = Family::Date}, "time of day would be lost"},
               {commit_time, {.family = Family::Date}, "1969-12-31"},
               {text("2026-07-01 10:00:00"), instant, "2026-07-01 10:00:00+02:00"},
               {text("2026-10-25 02:30:00"), instant, "showed it twice"},
               {text("2026-07-01 10:00:00 Asia/Tokyo"), instant, "2026-07-01 10:00:00+09:00"}},
              group);
}

TEST(Fit, ExcessDigitsAreRoundedOrTruncatedOnRequestButOnlyAfterThePoint) {
  const ColumnType cents{.family = Family::Decimal, .precision = 4, .scale = 2};
  const ColumnType wide{.family = Family::Decimal, .precision = 40, .scale = 1};
  const ColumnType hundreds{.family = Family::Decimal, .precision = 3, .scale = -2};
  const ColumnType single{.family = Family::Float, .bits = 32};
  const ColumnType stamp{.family = Family::Timestamp, .holds_far_times = true};
  const ColumnType money{.syntax = ColumnType::Syntax::Money};
  const ColumnType interval{.syntax = ColumnType::Syntax::Interval};
  expect_each({{text("-10.005"), cents, "-10.01*"},
               {text("99.995"), cents, "out of range"},
               {text("123456789012345678901.25"), wide, "123456789012345678901.3*"},
               {text("0.333333333333"), single, "0.33333334*"},
               {text("16777217"), single, "lose digits"},
               {text("2026-12-31 23:59:59.9"), stamp, "2026-12-31 23:59:59*"},
               {text("0044-03-15 12:00:00.9 BC"), stamp, "0044-03-15 12:00:00 BC*"},
               {text("2026-12-31 23:59:59"), {.family = Family::Date}, "time of day would be lost"},
               {text("1.005"), money, "1.01*"},
               {text("00:00:01.5"), interval, "00:00:01.5*"}},
              {}, {.excess = Fitting::Excess::Round});
  expect_each({{text("-10.009"), cents, "-10.00*"},
               {text("99.999"), cents, "99.99*"},
               {text("-1e-30"), cents, "0.00*"},
               {text("-123456789012345678901.29"), wide, "-123456789012345678901.2*"},
               {text("1299"), hundreds, "1200*"},
               {text("1.009"), money, "1.00*"},
               {text("00:00:01.5"), interval, "can only be rounded"}},
              {}, {.excess = Fitting::Excess::Truncate});
}

// What the fitter makes of a value, or why it refuses.
std::string outcome(const Value& value, const ColumnType& type) {
  Arena arena;
  Counts counts;
  try {
    const Value fitted = Fitter(params::ReplicatSpec()).fit(value, {"c", type}, arena, counts);
    return to_text(fitted) + (counts[Count::RoundedValues] > 0 ? "*" : "");
  } catch (const RowError& error) {
    return error.what();
  }
}

TEST(Fit, ANumberOrTimeFaresAsItsTextDoes) {
  const std::vector<ColumnType> numbers = {
      {.family = Family::Integer, .bits = 16},
      {.family = Family::Integer, .bits = 64, .is_unsigned = true},
      {.family = Family::Decimal},
      {.family = Family::Decimal, .precision = 5},
      {.family = Family::Decimal, .precision = 5, .scale = 2},
      {.family = Family::Decimal, .precision = 30, .scale = 2},
      {.family = Family::Decimal, .stored_as_float = true},
      {.family = Family::Decimal, .precision = 18, .scale = 2, .stored_as_float = true}};
  for (const ColumnType& type : numbers) {
    for (const int64_t magnitude :
         {0L, 32767L, 32768L, 99999L, 100000L, 999999999999999L, 9999999999999999L, INT64_MAX}) {
      for (const int scale : {0, 1, 2, 3, 400}) {
        for (const Value number : {Value::decimal({magnitude, scale}), Value::decimal({-magnitude, scale})})
          EXPECT_EQ(outcome(number, type), outcome(text(to_text(number)), type)) << to_string(type);
      }
    }
  }
  for (const char* time : {"2026-01-01", "10:00:00", "2026-01-01 10:00:00.5", "2026-01-01 10:00:00.123000000",
                           "2026-01-01 10:00:00.123000001", "2026-01-01 10:00:00 +02:00"}) {
    for (const Family family : {Family::Date, Family::Time, Family::Timestamp, Family::TimestampTz}) {
      const ColumnType type{.family = family, .fraction_digits = 3};
      EXPECT_EQ(outcome(Value::date_time(parse_date_time(time).value()), type), outcome(text(time), type));
    }
  }
}

}  // namespace
}  // namespace trailkeep::mapping
