#include "trailkeep/mapping/filter_terms.h"

#include <gtest/gtest.h>

namespace trailkeep::mapping {
namespace {

FilterTerms terms_of(const char* condition) {
  params::MapSpec map;
  map.where = params::parse_expression(condition);
  return filter_terms_of(map);
}

TEST(FilterTerms, ExcludeEachOtherOnlyWhereNoRowCanMeetBoth) {
  const std::tuple<const char*, const char*, bool> pairs[] = {
      {"id < 10", "ID >= 10", true},
      {"id <= 10", "id >= 10.0", false},
      {"id < -5", "id > 3", true},
      {"id > -5", "id < 3", false},
      {"id <> 1", "id = 2", false},
      {"id <> 1", "id = 1", true},
      {"id < 10", "other >= 10", false},
      {"st = 'a'", "st = 'b'", true},
      {"st = 'a'", "st = 'a '", false},
      {"st < 'b'", "st = 'a'", false},
      {"d < '2026-01-01'", "d >= '2026-01-01'", true},
      {"st = 'a' OR st = 'b'", "@VALONEOF(st, 'c', 'd')", true},
      {"st = 'a' OR st = 'c'", "@VALONEOF(st, 'c', 'd')", false},
      {"st = 'a' OR n = 1", "NOT (st = 'a' OR n = 1)", true},
      {"n = 1 AND st = 'a'", "n = 1 AND st = 'b'", true},
      {"@RANGE(1, 2, id)", "@RANGE(2, 2, id)", true},
      {"@RANGE(1, 2, id)", "@RANGE(2, 3, id)", false}};
  for (const auto& [a, b, are_disjoint] : pairs) {
    EXPECT_EQ(exclude_each_other(terms_of(a), terms_of(b)), are_disjoint) << a << " | " << b;
    EXPECT_EQ(exclude_each_other(terms_of(b), terms_of(a)), are_disjoint) << b << " | " << a;
  }
}

TEST(FilterTerms, ANewRangeIsNoNewFilter) {
  EXPECT_TRUE(are_same_but_for_range(terms_of("a = 1"), terms_of("@RANGE(1, 2) AND A = 1")));
  EXPECT_FALSE(
      are_same_but_for_range(terms_of("@RANGE(1, 2) AND a = 1"), terms_of("@RANGE(1, 3) AND a = 2")));
}

}  // namespace
}  // namespace trailkeep::mapping
