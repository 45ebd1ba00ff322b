#include <random>

#include "loading.h"

namespace trailkeep::params {
namespace {

// Every operator in front of its operands, so that the tree shows.
std::string tree_of(const Expr& expr) {
  std::string out = fmt::format("{}{}", "#'$\"@("[static_cast<int>(expr.kind)], expr.text);
  for (const Expr& argument : expr.arguments) out += " " + tree_of(argument);
  return expr.kind >= Expr::Kind::Call ? out + ")" : out;
}

TEST(ExpressionSyntax, ReadsOperatorsNamesAndLiterals) {
  const std::pair<std::string, std::string> cases[] = {
      {"a+b*2-c", "(- (+ $a (* $b #2)) $c)"},
      {"a or b and not c = 1", "(OR $a (AND $b (NOT (= $c #1))))"},
      {"-a \\ (b--1)", "(\\ (- $a) (- $b (- #1)))"},
      {"a != 1.5e-3 AND b == .5 AND c<=-2", "(AND (AND (<> $a #1.5e-3) (= $b #.5)) (<= $c (- #2)))"},
      {"@if (SERIAL# = @null, \"V$X\", 'it''s')", "@IF (= $SERIAL# @NULL)) \"V$X 'it's)"},
      {"before.id + look.\"Net Sum\"", "(+ @BEFORE $id) $look.Net Sum)"},
      {R"('\x41\102\u00e9\uD83D\uDE00 C:\dir')", "'ABé😀 C:\\dir"},
      {"@TOKEN(‘A’) = '‘B’'", "(= @TOKEN 'A) '‘B’)"},
      {"größe\u00A0>\n1", "(> $größe #1)"},
  };
  for (const auto& [text, tree] : cases) EXPECT_EQ(tree_of(parse_expression(text)), tree) << text;
}

TEST(ExpressionSyntax, RefusesMistakesWithTheirPlace) {
  const Refused cases[] = {
      {"a +", "f:3:13: expected a column"},
      {"(a", "f:3:12: expected )"},
      {"é b", "f:3:12: expected an operator"},
      {"1 < a < 3", "two comparisons"},
      {"@IF(a b)", "expected , or )"},
      {"'open", "f:3:10: this quote is never closed"},
      {"1st", "not a number"},
      {"a – b", "typographic dash"},
      {R"('\x00')", "character zero"},
      {R"('\xE9')", "not UTF-8"},
      {R"('\uD83D')", "surrogate"},
      {repeated("(", 5000), "nests more than 100"},
      {repeated("-", 5000) + "1", "nests more than 100"},
      {repeated("a OR ", 5000) + "a", "operators in a row"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(
        [&text = text] {
          parse_expression(text, {"f", 3, 10});
        },
        testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

Expr random_expr(std::mt19937& random, int depth) {
  const std::vector<std::string> operators = {"+", "-", "*", "/", "\\", "=", "<>", "<", ">=", "AND", "OR"};
  const std::vector<std::string> texts = {"", "it's", "\\x41", "a\n\"b\"", "--", "‘é’", " & "};
  switch (random() % (depth == 0 ? 4 : 8)) {
    case 0: return {Expr::Kind::Number, "1.50"};
    case 1: return {Expr::Kind::Text, texts[random() % texts.size()]};
    case 2: return {Expr::Kind::Name, "look.a b"};
    case 3: return {Expr::Kind::QuotedName, texts[random() % texts.size()]};
    case 4: return {Expr::Kind::Operator, random() % 2 == 0 ? "-" : "NOT", {random_expr(random, depth - 1)}};
    case 5: return {Expr::Kind::Call, "F", {random_expr(random, depth - 1), random_expr(random, depth - 1)}};
    default:
      return {Expr::Kind::Operator,
              operators[random() % operators.size()],
              {random_expr(random, depth - 1), random_expr(random, depth - 1)}};
  }
}

TEST(ExpressionSyntax, PrintedExpressionsParseBack) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    const Expr expr = random_expr(random, 5);
    ASSERT_EQ(tree_of(parse_expression(to_string(expr))), tree_of(expr)) << to_string(expr);
  }
}

TEST(ExpressionSyntax, ANameIsPrintedInQuotesWhereItWouldMeanSomethingElse) {
  for (const auto& [text, printed] : {std::pair{"before.7up", R"(@BEFORE("7up"))"},
                                      {"after.not", R"(@AFTER("not"))"},
                                      {R"(city."l’an")", R"(city."l’an")"},
                                      {R"("before".name)", R"("before".name)"}})
    EXPECT_EQ(to_string(parse_expression(text)), printed);
  EXPECT_THROW(parse_expression(R"(city."name.")"), Error);
}

TEST(NamePatterns, MatchFromTheRight) {
  const struct {
    std::string pattern;
    std::vector<std::string> name;
    bool matches;
  } cases[] = {
      {"shop.orders", {"SHOP", "ORDERS"}, true},
      {"shop.orders", {"PDB", "SHOP", "ORDERS"}, true},
      {"orders", {"SHOP", "ORDERS"}, true},
      {"pdb.shop.*", {"SHOP", "ORDERS"}, false},
      {"*.shop.*", {"SHOP", "ORDERS"}, true},
      {"shop.\"orders\"", {"SHOP", "ORDERS"}, false},
      {"\"SHOP\".\"STG_*\"", {"SHOP", "STG_"}, true},
      {"s.gr?ße", {"S", "GRÖßE"}, true},
      {"s.t?", {"S", "T"}, false},
      {"s.*a*b", {"S", "AABAB"}, true},
      {"s.*a*b", {"S", "AABA"}, false},
      {"s.\"a.\"\"[b]\"", {"S", "a.\"[b]"}, true},
  };
  for (const auto& each : cases) {
    const NamePattern pattern = NamePattern::parse(each.pattern);
    EXPECT_EQ(pattern.matches(each.name), each.matches) << each.pattern;
    EXPECT_EQ(pattern.text(), each.pattern);
  }
  for (const char* bad : {"", "a..b", "a.", "a.b.c.d", "a b", "\"a", "\"a\"b", "a;"}) {
    EXPECT_THROW(NamePattern::parse(bad), Error) << bad;
  }
}

TEST(NamePatterns, ResembleNamesThatAreASlipAway) {
  const std::vector<std::string> name = {"HR", "EMP_SALARIES"};
  for (const char* slip : {"HRR.EMP_SALARIES", "hr.emp_salarise", "EMP_SALARY*", "HR.\"emp_*\"", "PDB.HR.E*"})
    EXPECT_TRUE(NamePattern::parse(slip).resembles(name)) << slip;
  for (const char* other : {"HR.TMP_*", "OE.EMP_SALARIES", "HR.EMP_SALARIES_OLD", "HR.EMP", "HR.*_BAK"})
    EXPECT_FALSE(NamePattern::parse(other).resembles(name)) << other;
}

TEST(NamePatterns, ATargetsStarIsTheWholeSourceName) {
  const std::vector<std::string> source = {"PDB", "A", "T_X"};
  EXPECT_EQ(NamePattern::parse("b.T_*").target_for(source), (TableName{"b", "T_T_X"}));
  EXPECT_EQ(NamePattern::parse("pdb2.*_dw.*").target_for(source), (TableName{"A_dw", "T_X"}));
  EXPECT_EQ(NamePattern::parse("*").target_for(source), (TableName{"", "T_X"}));
}

}  // namespace
}  // namespace trailkeep::params
