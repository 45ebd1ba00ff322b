// An expression: parsed, printed, compiled and evaluated.
#include "trailkeep/mapping/expression.h"

#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"

namespace trailkeep::fuzz {
namespace {

void evaluate(const params::Expr& expr) {
  const params::ReplicatSpec group;
  const params::MapSpec map;
  static const TimeZone kZone = *TimeZone::find("Europe/Paris");
  const mapping::Environment environment{
      .group = &group, .clock = &real_clock(), .time_zone = kZone, .file_header_field = [](std::string_view) {
        return "ORCL";
      }};
  mapping::Scope scope = mapping::make_scope(environment, map, sample_table());
  scope.key_columns = {0};
  const ColumnType target = trail::type_of(sample_table().columns[1]);
  const mapping::Expression expression(expr, scope, &target);

  const Value time = Value::date_time(*parse_date_time("2026-03-29 02:30:00.25"));
  const Value row[] = {Value::integer(42),
                       Value::text("Zoë  "),
                       Value::null(),
                       Value::decimal({-1250, 2}),
                       Value::real(0.1),
                       time,
                       Value(),
                       time,
                       Value::bytes("\xFF\1")};
  const trail::RecordInfo record{.io_type = 15, .user_tokens = {"WHO\0scott\0", 10}};
  const trail::Transaction transaction{.csn = Csn("100"), .id = "1.2.3"};
  Arena arena;
  const mapping::RowContext context{&transaction, &record, false, row, row, row, row, {}, nullptr, &arena};
  const Value result = expression.evaluate(context);
  require(result.kind() != Value::Kind::Text || is_valid_utf8(result.view()), "text is UTF-8");
  to_text(result);
  expression.test(context);
}

void read_expression(std::string_view input) {
  const params::Expr expr = params::parse_expression(decode_text_file(input, "expression"));
  const std::string printed = params::to_string(expr);
  must_accept("a printed expression", [&] {
    require(params::to_string(params::parse_expression(printed)) == printed,
            "an expression reads back the same");
  });
  evaluate(expr);
}

std::vector<std::string> expression_seeds() {
  return {R"(@COMPUTE((id + 1.5e3) * -amount / 7 \ 4 - ratio))",
          R"(NOT (seen = @PRESENT AND seen > day) OR code <> @NULL OR before.name >= 'it''s \x41\u00E9')",
          "@IF(@COLTEST(code, NULL, MISSING), @COLSTAT(INVALID), @CASE(id, 1, 'a', @EVAL(0, 1, @AFTER(id))))",
          "@VALONEOF(@BEFOREAFTER(id), 1, '42') + @RANGE(1, 3, id, name, day) + @RANGE(2, 2)",
          "@STRCAT(@STREXT(name, 2, 4), @STRNCAT(name, 2, day, 3), @STRSUB(name, 'o', 'oo'), @STRUP(name))",
          "@STRFIND(@STRTRIM(name), 'ë', 2) + @STRLEN(@STRLTRIM(name)) + @STRNCMP(name, 'Z', 1)",
          "@NUMSTR('1e-9')",
          "@STRCAT(@STRNUM(amount, RIGHTZERO, 9), @STRNUM(id, LEFTSPACE), @STREQNULL(code, name))",
          "@STRCAT(@HEXTOBIN('00FF'), @BASE64TOBIN(@BINTOBASE64(name)), @OGG_SHA1(name), @HIGHVAL(3))",
          R"(@NUMBIN("Raw bytes") + @STRLEN(@BINTOHEX(@BINARY(name))))",
          "@DATE('YYYY-MM-DD HH:MI:SS.FFFFFF DOWA DDD', 'DD/MMM/YY', '27/MAR/14', 'HH:MI', day)",
          "@DATE('JTS', 'CDATE', 1800000000) + @DATE('JUL', 'JTSLCT', 212600000000000000)",
          "@DATEDIFF('SS', '2014-03-27', @DATENOW()) + @DATE('YYYY', 'TTS', 100)",
          "@STRCAT(@GETENV('GGHEADER', 'COMMITTIMESTAMP'), @GETENV('TRANSACTION', 'CSN'), @TOKEN('WHO'))"};
}

const bool kHasExpression = add_target({"expression", expression_seeds, read_expression});

}  // namespace
}  // namespace trailkeep::fuzz
