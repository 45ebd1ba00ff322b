#include <algorithm>

#include "expression/comparison.h"
#include "expression/conversions.h"
#include "expression/date_format.h"
#include "expression/functions.h"

namespace trailkeep::mapping::expression {
namespace {

Operand compile_date(const Expr& call, Compiler& compiler) {
  const std::vector<Expr>& arguments = call.arguments;
  if (arguments.size() % 2 == 0)
    refuse(arguments.back().location, "each input of @DATE is a format and a value");
  const DateFormat output(arguments[0], DateFormat::Use::Output);
  std::vector<DateFormat> formats;
  std::vector<Operand> inputs;
  for (size_t i = 1; i < arguments.size(); i += 2) {
    formats.emplace_back(arguments[i], DateFormat::Use::Input);
    inputs.push_back(compiler.compile(arguments[i + 1]));
  }
  if (output.needs_year() && std::ranges::none_of(formats, &DateFormat::gives_year)) {
    refuse(call.location, "the result of this @DATE depends on the year, and no input gives one");
  }
  const Environment& environment = compiler.environment();
  const bool as_time = compiler.wanted() == Meaning::Time;
  const bool as_instant =
      compiler.target() != nullptr && compiler.target()->family == ColumnType::Family::TimestampTz;
  return strict(std::move(inputs), [output, formats, &environment, as_time, as_instant](
                                       std::span<const Value> values, Arena& arena) {
    DateFields fields;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!formats[i].read(values[i], environment.time_zone, fields, arena)) return Value::invalid();
    }
    if (as_time && !as_instant) fields.offset_minutes.reset();
    const auto time = fields.resolve();
    if (!time) return Value::invalid();
    return as_time ? output.write_as_time(*time, environment.time_zone, arena)
                   : output.write(*time, environment.time_zone, arena);
  });
}

Operand compile_now(const Expr&, Compiler& compiler) {
  return [&environment = compiler.environment()](Run&) {
    DateTime now = environment.time_zone.wall_clock(environment.clock->now());
    now.nanos = 0;
    now.fraction_digits = 0;
    return Value::date_time(now);
  };
}

Operand compile_difference(const Expr& call, Compiler& compiler) {
  constexpr std::string_view kUnits[] = {"DD", "SS"};
  const int64_t unit_seconds = keyword_of(call.arguments[0], kUnits, "DD or SS") == 0 ? 86400 : 1;
  const Comparison times(call.arguments[1], call.arguments[2], Comparison::Use::TimeBetween, compiler);
  return strict({compiler.compile(call.arguments[1], Meaning::Time),
                 compiler.compile(call.arguments[2], Meaning::Time)},
                [times, unit_seconds](std::span<const Value> values, Arena&) {
                  const auto seconds = times.seconds_between(values[0], values[1]);
                  return seconds ? Value::integer(*seconds / unit_seconds) : Value::invalid();
                });
}

constexpr Function kDateFunctions[] = {
    {"DATE", 3, kMany, compile_date}, {"DATENOW", 0, 0, compile_now}, {"DATEDIFF", 3, 3, compile_difference}};

}  // namespace

std::span<const Function> date_functions() { return kDateFunctions; }

}  // namespace trailkeep::mapping::expression
