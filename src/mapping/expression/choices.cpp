#include <algorithm>

#include "expression/conversions.h"
#include "expression/functions.h"

// Functions that test values, choose among them, or choose the image that they come from.
namespace trailkeep::mapping::expression {
namespace {

// Also @IF, which is its shortest form with a default.
Operand compile_eval(const Expr& call, Compiler& compiler) {
  return [arguments = compiler.compile_all(call.arguments)](Run& run) {
    size_t i = 0;
    for (; i + 1 < arguments.size(); i += 2) {
      if (is_true(arguments[i](run), run.arena())) return arguments[i + 1](run);
    }
    return i < arguments.size() ? arguments[i](run) : Value();
  };
}

bool matches_candidate(const Value& value, const Value& candidate, Arena& arena) {
  return value.is_present() && candidate.is_present() && std::is_eq(compare(value, candidate, arena));
}

// A default must not overwrite a target's value just because the update did not carry the column.
Operand compile_case(const Expr& call, Compiler& compiler) {
  return [arguments = compiler.compile_all(call.arguments)](Run& run) {
    const Value value = arguments[0](run);
    if (!value.is_present() && !value.is_null()) return value;
    size_t i = 1;
    for (; i + 1 < arguments.size(); i += 2) {
      if (matches_candidate(value, arguments[i](run), run.arena())) return arguments[i + 1](run);
    }
    return i < arguments.size() ? arguments[i](run) : value.is_null() ? value : Value();
  };
}

Operand compile_one_of(const Expr& call, Compiler& compiler) {
  return [arguments = compiler.compile_all(call.arguments)](Run& run) {
    const Value value = arguments[0](run);
    if (!value.is_present()) return value;
    bool missed_column = false;
    for (size_t i = 1; i < arguments.size(); ++i) {
      const Probe candidate = probe(arguments[i], run);
      if (matches_candidate(value, candidate.value, run.arena())) return boolean(true);
      missed_column |= candidate.missed_column;
    }
    run.missed_column |= missed_column;
    return boolean(false);
  };
}

// In the order of Value::Kind.
constexpr std::string_view kStates[] = {"MISSING", "NULL", "INVALID", "PRESENT"};

Operand compile_column_test(const Expr& call, Compiler& compiler) {
  unsigned states = 0;
  for (const Expr& state : std::span(call.arguments).subspan(1)) {
    states |= 1U << keyword_of(state, kStates, "PRESENT, NULL, MISSING or INVALID");
  }
  if (call.arguments[0].kind == Expr::Kind::QuotedName) compiler.require_column(call.arguments[0]);
  return [tested = compiler.compile(call.arguments[0]), states](Run& run) {
    const Value::Kind state = std::min(probe(tested, run).value.kind(), Value::Kind::Text);
    return boolean((states >> static_cast<unsigned>(state) & 1) != 0);
  };
}

Operand compile_column_state(const Expr& call, Compiler&) {
  const Value states[] = {Value(), Value::null(), Value::invalid()};
  return constant(
      states[keyword_of(call.arguments[0], std::span(kStates).first(3), "NULL, MISSING or INVALID")]);
}

template <Image kImage>
Operand compile_image(const Expr& call, Compiler& compiler) {
  return compiler.read_column(compiler.require_column(call.arguments[0]), kImage);
}

Operand compile_before_or_after(const Expr& call, Compiler& compiler) {
  return [before = compile_image<Image::Before>(call, compiler),
          after = compile_image<Image::After>(call, compiler)](Run& run) {
    const Value value = probe(before, run).value;
    return value.is_absent() ? after(run) : value;
  };
}

constexpr Function kChoiceFunctions[] = {
    {"IF", 3, 3, compile_eval},
    {"EVAL", 2, kMany, compile_eval},
    {"CASE", 3, kMany, compile_case},
    {"VALONEOF", 2, kMany, compile_one_of},
    {"COLTEST", 2, kMany, compile_column_test},
    {"COLSTAT", 1, 1, compile_column_state},
    {"NULL", 0, 0, [](const Expr&, Compiler&) { return constant(Value::null()); }},
    {"COMPUTE", 1, 1,
     [](const Expr& call, Compiler& compiler) { return compiler.compile(call.arguments[0]); }},
    {"GETVAL", 1, 1,
     [](const Expr& call, Compiler& compiler) { return compiler.read_lookup_result(call.arguments[0]); }},
    {"BEFORE", 1, 1, compile_image<Image::Before>},
    {"AFTER", 1, 1, compile_image<Image::After>},
    {"BEFOREAFTER", 1, 1, compile_before_or_after},
};

}  // namespace

std::span<const Function> choice_functions() { return kChoiceFunctions; }

}  // namespace trailkeep::mapping::expression
