#include <boost/multiprecision/cpp_int.hpp>
#include <cstdlib>
#include <random>

#include "evaluating.h"

namespace {
size_t heap_allocations = 0;
}

void* operator new(size_t bytes) {
  ++heap_allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }

namespace trailkeep::mapping {
namespace {

using testing::ElementsAre;
using Expressions = Evaluating;
using Result = Expression::Result;

TEST_F(Expressions, AFilterNeedsAnAbsentColumnOnlyIfItHangsOnIt) {
  lookup_results_ = {Value()};
  const std::pair<std::string, Result> cases[] = {
      {"id > 1", Result::Pass},
      {"nil > 1", Result::Fail},
      {"name", Result::Invalid},
      {"id / 0 > 1", Result::Invalid},
      {"name > 1 AND id = 0", Result::Fail},
      {"gone > 1", Result::NeedsAbsentColumn},
      {"NOT gone > 1", Result::NeedsAbsentColumn},
      {"gone = @PRESENT AND gone > 1", Result::Fail},
      {"gone > 1 AND id = 0", Result::Fail},
      {"gone > 1 AND id = 42", Result::NeedsAbsentColumn},
      {"gone > 1 OR id = 42", Result::Pass},
      {"gone > nil", Result::Fail},
      {"gone = @ABSENT", Result::Pass},
      {"@PRESENT <> gone", Result::Pass},
      {"nil = @PRESENT AND nil = @NULL", Result::Pass},
      {"gone = @NULL", Result::NeedsAbsentColumn},
      {"gone <> @NULL", Result::NeedsAbsentColumn},
      {"id <> @NULL", Result::Pass},
      {"@COLTEST(gone, MISSING)", Result::Pass},
      {"@IF(gone > 1, 0, 1)", Result::NeedsAbsentColumn},
      {"@IF(id > 1, 1, gone)", Result::Pass},
      {"@VALONEOF(id, gone, 42)", Result::Pass},
      {"@BEFOREAFTER(price) > 1", Result::Pass},
      {"@RANGE(1, 1, gone)", Result::NeedsAbsentColumn},
      {"@TOKEN('other') = 'x'", Result::Fail},
      {"look.n > 0", Result::Fail},
  };
  for (const auto& [text, result] : cases) EXPECT_EQ(compile(text).test(context()), result) << text;
}

TEST_F(Expressions, CompilingRecordsWhatTheyNeed) {
  lookup_results_ = {Value::text("a"), Value::text("b")};
  EXPECT_EQ(
      result_of("@STRCAT(look.x, @GETVAL(proc.y), LOOK.x, dw.proc.y, @BINTOHEX(name), @RANGE(1, 1), price)"),
      "'abab5A6FEB112.50'");
  EXPECT_THAT(scope_.lookup_results, ElementsAre(testing::FieldsAre(0, "x"), testing::FieldsAre(1, "y")));
  EXPECT_EQ(scope_.reads_column,
            (std::vector<bool>{true, true, false, false, false, false, false, false, false}));
  EXPECT_EQ(scope_.reads_raw_column,
            (std::vector<bool>{false, false, true, false, false, false, false, false, false}));
  EXPECT_THAT(scope_.range_columns, ElementsAre(0));
  EXPECT_EQ(compile("(price)").plain_column(), 1);
  EXPECT_EQ(compile("@BEFORE(price)").plain_column(), std::nullopt);
  EXPECT_EQ(compile("'price'").plain_column(), std::nullopt);
}

TEST_F(Expressions, MistakesAreFoundWhenCompiling) {
  const Examples cases = {
      {"1 + prise", "f:1:5: SHOP.ORDERS has no column prise; the nearest is PRICE"},
      {"@IF(0, secret, 1)", "f:1:8: secret is in exclude_columns"},
      {"id = NULL", "= @NULL"},
      {"id > @NULL", "go with = or <>"},
      {"\"typo\" = @ABSENT", "no column typo"},
      {"@PRESENT", "is for a test"},
      {"@STRCATT('a')", "unknown function @STRCATT; the nearest is @STRCAT"},
      {"@IF(1, 2)", "@IF takes 3 argument(s), not 2"},
      {"@STRSUB(name, 'a', 'b', 'c')", "lacks its partner"},
      {"@BEFORE(1)", "expected a column"},
      {"@COLTEST(id, EMPTY)", "EMPTY is not PRESENT"},
      {"other.x", "no SQLEXEC with the ID other"},
      {"@GETENV('GGHEADER', 'OP_TYPE')", "f:1:21: OP_TYPE is not a key of GGHEADER; the nearest is OPTYPE"},
      {"@GETENV('GGHEADER')", "takes one key"},
      {"@GETENV('HEADER', 'OPTYPE')", "the nearest is GGHEADER"},
      {"@GETENV('TRANSACTION', 'USERNAME')", "USERNAME is not supported"},
      {"@GETENV('STATS', 'TABLE', 'a.b', 'DML')", "is not supported"},
      {"@GETENV('GGFILEHEADER', 'DB_NAME')", "the nearest is DBNAME"},
      {"@DATE('DD-MON-YYYY', 'YYYY', id)", "cannot continue with MON"},
      {"@DATE('HH24', 'HH', id)", "write HH"},
      {"@DATE('YYYY', 'MMDD', id)", "no input gives one"},
      {"@DATE('YYYY', 'PHAMIS', id)", "cannot continue with PHAMIS"},
      {"@DATE('YYYY', name, id)", "a date format in quotes"},
      {"@DATEDIFF('HH', born, born)", "not DD or SS"},
      {"@RANGE(3, 2)", "no range 3 among 2"},
      {"@RANGE(id, 2)", "two whole numbers"},
      {"@STRNUM(id, RIGHT)", "needs a length"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { compile(each.first); }, testing::ThrowsMessage<Error>(testing::HasSubstr(each.second)));
  }
}

// Worked out apart from the product, from the definition in docs/functions.md. They must never change.
TEST_F(Expressions, RangesArePinned) {
  expect_results({
      {"@RANGE(615877, 1000003, id)", "1"},
      {"@RANGE(743489, 1000003, price)", "1"},
      {"@RANGE(420666, 1000003, name)", "1"},
      {"@RANGE(96420, 1000003, born)", "1"},
      {"@RANGE(18789, 1000003, raw)", "1"},
      {"@RANGE(208084, 1000003, nil)", "1"},
      {"@RANGE(638386, 1000003, id, name)", "1"},
      {"@RANGE(395723, 1000003, -100)", "1"},
  });
}

TEST_F(Expressions, EqualValuesFallInOneRangeAndRangesShareRowsEvenly) {
  const auto range_of = [&](const Value& value) {
    row_[0] = value;
    std::vector<int> ranges;
    for (int range = 1; range <= 97; ++range) {
      if (result_of(fmt::format("@RANGE({}, 97)", range)) == "1") ranges.push_back(range);
    }
    EXPECT_EQ(ranges.size(), 1);
    return ranges;
  };
  for (const Value& same : {Value::decimal({10000, 2}), Value::big_decimal("100.00000000000000000000"),
                            Value::real(100), Value::text("100  ")}) {
    EXPECT_EQ(range_of(same), range_of(Value::integer(100)));
  }
  EXPECT_EQ(range_of(Value::date_time(time_of("2026-01-01 09:00:00.000+09:00"))),
            range_of(Value::date_time(time_of("2026-01-01 00:00Z"))));
  EXPECT_EQ(result_of("@RANGE(1, 2, id, gone)"), "MISSING");

  const Expression first_of_four = compile("@RANGE(1, 4)");
  int rows = 0;
  for (int id = 0; id < 40000; id += 4) {
    row_[0] = Value::integer(id);
    rows += first_of_four.test(context()) == Result::Pass ? 1 : 0;
  }
  EXPECT_NEAR(rows, 2500, 150);
}

TEST_F(Expressions, ArithmeticAgreesWithFractionsOnBothSidesOf64Bits) {
  using boost::multiprecision::cpp_int;
  using Fraction = boost::multiprecision::number<boost::multiprecision::cpp_rational_backend,
                                                 boost::multiprecision::et_off>;
  const auto fraction_of = [](const Value& number) {
    Fraction result = 0;
    const std::string text = to_text(number);
    for (const char digit : text) result = digit >= '0' ? result * 10 + (digit - '0') : result;
    for (int i = 0; i < scale_of(number); ++i) result /= 10;
    return text.starts_with('-') ? -result : result;
  };
  std::mt19937_64 random(7);
  const auto random_number = [&] {
    const uint64_t digits = random() >> random() % 64;
    const char* sign = random() % 2 == 0 ? "-" : "";
    return *parse_number(fmt::format("{}{}e-{}", sign, digits | 1, random() % 12), arena_);
  };
  const Expression sum = compile("id + price");
  const Expression difference = compile("id - price");
  const Expression product = compile("id * price");
  const Expression quotient = compile("id / price");
  const Expression long_quotient = compile("(id * 1e30) / (price * 1e30)");
  const Expression remainder = compile("id \\ price");
  for (int i = 0; i < 500; ++i) {
    const Fraction a = fraction_of(row_[0] = random_number());
    const Fraction b = fraction_of(row_[1] = random_number());
    SCOPED_TRACE(to_text(row_[0]) + " and " + to_text(row_[1]));
    ASSERT_TRUE(fraction_of(sum.evaluate(context())) == a + b);
    ASSERT_TRUE(fraction_of(difference.evaluate(context())) == a - b);
    ASSERT_TRUE(fraction_of(product.evaluate(context())) == a * b);
    ASSERT_TRUE(abs(fraction_of(quotient.evaluate(context())) / (a / b) - 1) *
                    Fraction("2" + std::string(37, '0')) <=
                1);
    ASSERT_EQ(to_text(quotient.evaluate(context())), to_text(long_quotient.evaluate(context())));
    const Fraction whole(cpp_int(numerator(a / b)) / cpp_int(denominator(a / b)));
    ASSERT_TRUE(fraction_of(remainder.evaluate(context())) == a - whole * b);
  }
}

TEST_F(Expressions, TheCommonOnesLeaveTheHeapAlone) {
  for (const char* text :
       {"@GETENV('GGHEADER', 'COMMITTIMESTAMP')", "@GETENV('GGHEADER', 'OPTYPE')",
        "@GETENV('TRANSACTION', 'CSN')", "@TOKEN('tkn-user')", "@DATENOW()", "@RANGE(1, 2, id, born)",
        "@IF(price * 2 > 20 AND name <> 'a text of some length' AND born > '2000-01-01', id, 0)",
        "@STRCAT(name, id, born, '-', @STRUP('a'))", "@CASE(GGS_OP_TYPE, 'INSERT', 'I', 'U')"}) {
    const Expression expression = compile(text);
    expression.evaluate(context());
    const size_t before = heap_allocations;
    const bool present = expression.evaluate(context()).is_present();
    EXPECT_EQ(heap_allocations, before) << text;
    EXPECT_TRUE(present) << text;
  }
}

}  // namespace
}  // namespace trailkeep::mapping
