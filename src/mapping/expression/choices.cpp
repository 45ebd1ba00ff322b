#include <algorithm>

#include "expression/comparison.h"
#include "expression/conversions.h"
#include "expression/functions.h"

// Functions that test values, choose among them, or choose the image that they come from.
namespace trailkeep::mapping::expression {
namespace {

// The operand's value as the result of a choice, whatever was read to make the choice.
Value chosen(const Operand& operand, Run& run) {
  run.meaning = Meaning::Computed;
  return operand(run);
}

// Also @IF, which is its shortest form with a default.
Operand compile_eval(const Expr& call, Compiler& compiler) {
  std::vector<Operand> arguments;
  arguments.reserve(call.arguments.size());
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    arguments.push_back(compiler.compile(call.arguments[i],
                                         is_result_argument(call, i) ? compiler.wanted() : Meaning::Unknown));
  }
  return [arguments = std::move(arguments)](Run& run) {
    size_t i = 0;
    for (; i + 1 < arguments.size(); i += 2) {
      const Value truth = truth_of(arguments[i](run), run.arena());
      if (truth.kind() == Value::Kind::Invalid) return truth;
      if (is_true(truth, run.arena())) return chosen(arguments[i + 1], run);
    }
    return i < arguments.size() ? chosen(arguments[i], run) : Value();
  };
}

// One of the values that the first argument of a call may equal.
struct Candidate {
  Candidate(const Expr& call, size_t index, Compiler& compiler)
      : compare(call.arguments[0], call.arguments[index], Comparison::Use::Equality, compiler),
        operand(compiler.compile(call.arguments[index], compare.wanted())) {}

  bool matches(const Value& value, const Value& own, Arena& arena) const {
    return value.is_present() && own.is_present() && std::is_eq(compare(value, own, arena));
  }

  Comparison compare;
  Operand operand;
};

// A default must not overwrite a target's value just because the update did not carry the column.
Operand compile_case(const Expr& call, Compiler& compiler) {
  Operand tested = compiler.compile(call.arguments[0]);
  std::vector<Candidate> candidates;
  std::vector<Operand> results;
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    if (is_result_argument(call, i)) {
      results.push_back(compiler.compile(call.arguments[i], compiler.wanted()));
    } else {
      candidates.emplace_back(call, i, compiler);
    }
  }
  return [tested = std::move(tested), candidates = std::move(candidates),
          results = std::move(results)](Run& run) {
    const Value value = tested(run);
    if (!value.is_present() && !value.is_null()) return value;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (candidates[i].matches(value, candidates[i].operand(run), run.arena()))
        return chosen(results[i], run);
    }
    return results.size() > candidates.size() ? chosen(results.back(), run)
           : value.is_null()                  ? value
                                              : Value();
  };
}

Operand compile_one_of(const Expr& call, Compiler& compiler) {
  Operand tested = compiler.compile(call.arguments[0]);
  std::vector<Candidate> candidates;
  for (size_t i = 1; i < call.arguments.size(); ++i) candidates.emplace_back(call, i, compiler);
  return [tested = std::move(tested), candidates = std::move(candidates)](Run& run) {
    const Value value = tested(run);
    run.meaning = Meaning::Computed;
    if (!value.is_present()) return value;
    bool missed_column = false;
    for (const Candidate& candidate : candidates) {
      const Probe own = probe(candidate.operand, run);
      if (candidate.matches(value, own.value, run.arena())) return boolean(true);
      missed_column |= own.missed_column;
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
    const Probe old = probe(before, run);
    run.meaning = old.meaning;
    return old.value.is_absent() ? after(run) : old.value;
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
     [](const Expr& call, Compiler& compiler) {
       return compiler.compile(call.arguments[0], compiler.wanted());
     }},
    {"GETVAL", 1, 1,
     [](const Expr& call, Compiler& compiler) { return compiler.read_lookup_result(call.arguments[0]); }},
    {"BEFORE", 1, 1, compile_image<Image::Before>},
    {"AFTER", 1, 1, compile_image<Image::After>},
    {"BEFOREAFTER", 1, 1, compile_before_or_after},
};

}  // namespace

std::span<const Function> choice_functions() { return kChoiceFunctions; }

}  // namespace trailkeep::mapping::expression
