#include "trailkeep/value/value.h"

#include <gmock/gmock.h>
#include <random>

#include "support/scratch.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/files.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/csn.h"
#include "trailkeep/value/number.h"

namespace trailkeep {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Numbers : public testing::Test {
 protected:
  Value number(std::string_view text) { return parse_number(text, arena_).value(); }
  Arena arena_;
};

TEST_F(Numbers, KeepEveryDigitAndTheirScale) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"17520.00", "17520.00"},
      {".5", "0.5"},
      {"-.05", "-0.05"},
      {"+007", "7"},
      {"5.", "5"},
      {"-0.0", "0.0"},
      {"1.5E3", "1500"},
      {"9999999999999998.99", "9999999999999998.99"},
      {"-9223372036854775808", "-9223372036854775808"},
      {std::string(38, '9'), std::string(38, '9')},
      {"-." + std::string(30, '7'), "-0." + std::string(30, '7')},
      {"1e-130", "0." + std::string(129, '0') + "1"},
      {"1e125", "1" + std::string(125, '0')},
      {"-inf", "-Infinity"},
      {"nan", "NaN"}};
  for (const auto& [text, shown] : cases) EXPECT_EQ(to_text(number(text)), shown);
}

TEST_F(Numbers, RefuseOtherText) {
  for (const char* text :
       {"", "-", ".", "1.2.3", "1e", "1e--2", "e5", "1 2", "0x10", "1,5", "1e99999", "--1"}) {
    EXPECT_FALSE(parse_number(text, arena_)) << text;
  }
}

TEST_F(Numbers, RoundHalfAwayFromZero) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"1.005", 2, "1.01"},  {"-1.005", 2, "-1.01"},
      {"1.004", 2, "1.00"},  {"999.5", 0, "1000"},
      {"-0.004", 2, "0.00"}, {"0.00005", 1, "0.0"},
      {"1250", -2, "1300"},  {"9000000000000000000", 2, "9000000000000000000.00"},
      {"1.5", 3, "1.500"},   {"99999999999999999999.995", 2, "100000000000000000000.00"}};
  for (const auto& [text, scale, rounded] : cases)
    EXPECT_EQ(to_text(rescale(number(text), scale, arena_)), rounded);
}

TEST_F(Numbers, ShortOnesAreRoundedAndMeasuredAsLongOnes) {
  std::mt19937_64 random(3);
  for (int i = 0; i < 5000; ++i) {
    const int64_t edge = kPowersOfTen[random() % kPowersOfTen.size()] * (i % 4 == 0 ? 5 : 1) -
                         static_cast<int64_t>(random() % 2);
    const int64_t magnitude = i % 2 == 0 ? edge : static_cast<int64_t>(random() >> (1 + random() % 63));
    const Value small =
        Value::decimal({random() % 2 == 0 ? magnitude : -magnitude, static_cast<int>(random() % 22)});
    const Value large = rescale(small, 60, arena_);
    const int scale = static_cast<int>(random() % 22);
    ASSERT_EQ(to_text(rescale(small, scale, arena_)), to_text(rescale(large, scale, arena_)))
        << to_text(small);
    ASSERT_EQ(whole_digits_of(small), whole_digits_of(large)) << to_text(small);
  }
}

TEST_F(Numbers, CompareAcrossScalesAndSizes) {
  const std::vector<std::string> rising = {"-1e30",  "-2",  "-1.5", "-1e-40", "0",
                                           "1e-130", "0.5", "10",   "1e30"};
  for (size_t i = 0; i < rising.size(); ++i) {
    for (size_t j = 0; j < rising.size(); ++j) {
      EXPECT_EQ(compare_numbers(number(rising[i]), number(rising[j])), i <=> j)
          << rising[i] << " " << rising[j];
      EXPECT_EQ(same_value(number(rising[i]), number(rising[j])), i == j);
    }
  }
  EXPECT_TRUE(same_value(number("1.5"), number("1.50000000000000000000000")));
  EXPECT_EQ(whole_digits_of(number("-100.5")), 3);
  EXPECT_EQ(whole_digits_of(number("0.5")), 0);
  EXPECT_EQ(whole_digits_of(number("-1e30")), 31);
}

std::string reformatted(std::string_view text) {
  return to_text(Value::date_time(parse_date_time(text).value()));
}

TEST(Times, KeepFractionsAndOffsets) {
  EXPECT_EQ(reformatted("1994-09-30:15:33:00"), "1994-09-30 15:33:00");
  EXPECT_EQ(reformatted("0001-01-01T00:00:00.028000Z"), "0001-01-01 00:00:00.028000+00:00");
  EXPECT_EQ(reformatted("9999-12-31:23:59:59.000000001 -03:30"), "9999-12-31 23:59:59.000000001-03:30");
  EXPECT_EQ(reformatted("2024-02-29"), "2024-02-29");
  EXPECT_EQ(reformatted("07:05"), "07:05:00");
  EXPECT_EQ(to_iso(Instant(std::chrono::microseconds(-1))), "1969-12-31T23:59:59.999999Z");
}

TEST(Times, RefuseWhatNoCalendarHas) {
  for (const char* text :
       {"", "2023-02-29", "0000-01-01", "2023-13-01", "2023-01-01 24:00:00", "2023-01-01 ",
        "2023-01-01 10:00:00.", "2023-01-01 10:00:00.1234567891", "2023-01-01 10:00:00 x"}) {
    EXPECT_FALSE(parse_date_time(text)) << text;
  }
}

TEST(Times, AZoneTellsTheRepeatedHourApart) {
  const TimeZone zone = TimeZone::find("America/New_York").value();
  const DateTime first = zone.wall_clock(to_instant(*parse_date_time("2026-11-01 05:30:00")));
  const DateTime second = zone.wall_clock(to_instant(*parse_date_time("2026-11-01 06:30:00")));
  EXPECT_EQ(first.seconds, second.seconds);
  EXPECT_EQ(second.utc_seconds() - first.utc_seconds(), 3600);
  EXPECT_FALSE(zone.place(*parse_date_time("2026-11-01 01:30:00")));
  EXPECT_FALSE(zone.place(*parse_date_time("2026-03-08 02:30:00")));
  EXPECT_EQ(parse_date_time_in_region("2026-07-01:12:00:00 Asia/Kolkata")->offset_minutes, 330);
  EXPECT_EQ(TimeZone::find("-09:30")->wall_clock(Instant()).offset_minutes, -570);
  EXPECT_FALSE(TimeZone::find("Mars/Olympus"));
}

TEST(Csns, FollowTheOrderOfTheirSource) {
  EXPECT_LT(Csn("999999"), Csn("1000000"));
  EXPECT_LT(Csn("0/FFFFFFFF"), Csn("00000001/0000000A"));
  EXPECT_EQ(Csn("0/5002818"), Csn("00000000/05002818"));
  EXPECT_LT(Csn("000000000000000000007:000000000010444"), Csn("8:4"));
  EXPECT_THROW(std::ignore = Csn("12") < Csn("0/12"), Error);
  EXPECT_FALSE(Csn::parse("12x"));
}

TEST(Text, StaysTextInJsonLogsAndShells) {
  std::string json;
  append_json(json, Value::text(std::string_view("a\"\\\n\0é", 7)));
  EXPECT_EQ(json, R"("a\"\\\n\u0000é")");
  EXPECT_EQ(printable("é\x1B[2J\xFF\n"), R"(é\x1B[2J\xFF\x0A)");
  EXPECT_EQ(shell_word("it's $x"), R"('it'\''s $x')");
}

TEST(Text, FilesAreDecodedByTheirMark) {
  EXPECT_EQ(decode_text_file("\xEF\xBB\xBFx", "f"), "x");
  EXPECT_EQ(decode_text_file(std::string_view("\xFF\xFE\xE9\0", 4), "f"), "é");
  EXPECT_THAT([] { decode_text_file("a\n\xE9t", "f"); }, ThrowsMessage<Error>(HasSubstr("f:2")));
}

TEST(Files, AReplacedFileIsNoticed) {
  const test::Scratch scratch;
  const std::string path = scratch.write("f", "old");
  const auto file = real_files().open_read(path);
  EXPECT_TRUE(file->still_at_path());
  real_files().replace_durably(path, "newer");
  EXPECT_FALSE(file->still_at_path());
  EXPECT_EQ(read_file(real_files(), path, 5), "newer");
  EXPECT_THROW(read_file(real_files(), path, 4), Error);
}

}  // namespace
}  // namespace trailkeep
