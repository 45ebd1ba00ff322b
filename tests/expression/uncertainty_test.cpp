// What an expression cannot know, it does not guess.

#include "evaluating.h"

namespace trailkeep::mapping {
namespace {

using Uncertainty = Evaluating;

TEST_F(Uncertainty, AnInvalidConditionChoosesNothing) {
  expect_results({{"@IF(name > 1, 'a', 'b')", "INVALID"},
                  {"@EVAL(id = 0, 'a', id / 0 > 1, 'b', 'c')", "INVALID"},
                  {"name > 1 OR nil > 1", "INVALID"},
                  {"@IF(nil > 1, 'a', 'b')", "'b'"},
                  {"@IF(@COLTEST(name > 1, INVALID), 'a', 'b')", "'a'"}});
}

TEST_F(Uncertainty, OnlyAFilterOfRecordsTakesAnAbsentColumnForNotNull) {
  const ColumnType text{.family = ColumnType::Family::Text};
  map_.filter_each = params::MapSpec::FilterEach::Record;
  EXPECT_EQ(compile("gone = @NULL").test(context()), Expression::Result::Fail);
  EXPECT_TRUE(compile("@IF(gone = @NULL, 'none', 'some')", &text).evaluate_if_known(context()).is_absent());
}

TEST_F(Uncertainty, ACsnIsOrderedAsOne) {
  expect_results(
      {{"@GETENV('TRANSACTION', 'CSN') > '999'", "1"}, {"@GETENV('TRANSACTION', 'CSN') > 'x'", "INVALID"}});
  transaction_.csn = Csn("00000010/05002818");
  expect_results({{"@GETENV('TRANSACTION', 'CSN') > '9/FF'", "1"}});
}

TEST_F(Uncertainty, OneInstantComparesAlikeAtEveryOffset) {
  for (const char* same : {"2026-07-01 23:00:00-05:00", "2026-07-02 13:00:00+09:00"}) {
    row_[3] = Value::date_time(time_of(same));
    expect_results(
        {{"born = '2026-07-02 06:00'", "1"}, {"@DATEDIFF('SS', '2026-07-02 05:00', born)", "3600"}});
  }
}

}  // namespace
}  // namespace trailkeep::mapping
