#include "expression/arithmetic.h"
#include "expression/comparison.h"
#include "expression/conversions.h"
#include "expression/functions.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping::expression {
namespace {

bool is_state_test(const Expr& expr) {
  return expr.kind == Expr::Kind::Call && expr.arguments.empty() &&
         (expr.text == "PRESENT" || expr.text == "ABSENT" || expr.text == "NULL");
}

// column = @PRESENT and the like.
Operand compile_state_test(const Expr& operation, Compiler& compiler) {
  if (operation.text != "=" && operation.text != "<>") {
    refuse(operation.location, "@PRESENT, @ABSENT and @NULL go with = or <>");
  }
  const bool test_first = !is_state_test(operation.arguments[1]);
  const std::string& test = operation.arguments[test_first ? 0 : 1].text;
  const Expr& subject = operation.arguments[test_first ? 1 : 0];
  if (subject.kind == Expr::Kind::QuotedName) compiler.require_column(subject);
  Operand tested = compiler.compile(subject);
  const bool equal = operation.text == "=";
  if (test != "NULL") {
    return [tested = std::move(tested), if_absent = equal == (test == "ABSENT")](Run& run) {
      return boolean(probe(tested, run).value.is_absent() == if_absent);
    };
  }
  if (equal) {
    // Only to GoldenGate's filters, which test a record and not a row, is a column that is absent not NULL.
    const params::MapSpec& map = *compiler.scope().map;
    const bool tests_record =
        compiler.target() == nullptr &&
        (map.filter_each == params::MapSpec::FilterEach::Record || map.insert_all_records);
    return [tested = std::move(tested), tests_record](Run& run) {
      const Probe found = probe(tested, run);
      run.missed_column |= found.missed_column && !tests_record;
      return boolean(found.value.is_null());
    };
  }
  return [tested = std::move(tested)](Run& run) {
    const Value value = tested(run);
    return value.is_absent() ? value : boolean(!value.is_null());
  };
}

// In SQL's logic of three values: `decisive` is what one operand needs to be to settle the result.
Operand compile_connective(std::vector<Operand> operands, bool decisive) {
  return [operands = std::move(operands), decisive](Run& run) {
    Value result = boolean(!decisive);
    bool missed_column = false;
    bool decided = false;
    for (const Operand& operand : operands) {
      const Probe each = probe(operand, run);
      const Value truth = truth_of(each.value, run.arena());
      const bool decides = truth.is_present() && is_true(truth, run.arena()) == decisive;
      if (decides && !each.missed_column) return truth;
      decided |= decides;
      missed_column |= each.missed_column;
      if (!truth.is_present() && !result.is_absent() && !(truth.is_null() && !result.is_present()))
        result = truth;
    }
    run.missed_column |= missed_column;
    return decided ? boolean(decisive) : result;
  };
}

Operand compile_comparison(const Expr& expr, Compiler& compiler) {
  const std::string& operation = expr.text;
  const bool less = operation.find('<') != std::string_view::npos;
  const bool equal = operation.find('=') != std::string_view::npos;
  const bool greater = operation.find('>') != std::string_view::npos;
  const Comparison compare(expr.arguments[0], expr.arguments[1],
                           less == greater ? Comparison::Use::Equality : Comparison::Use::Order, compiler);
  std::vector<Operand> operands = {compiler.compile(expr.arguments[0], compare.wanted()),
                                   compiler.compile(expr.arguments[1], compare.wanted())};
  return strict(std::move(operands), [=](std::span<const Value> values, Arena& arena) {
    const std::partial_ordering order = compare(values[0], values[1], arena);
    if (order == std::partial_ordering::unordered) return Value::invalid();
    return boolean(std::is_lt(order) ? less : std::is_gt(order) ? greater : equal);
  });
}

Body calculation(char operation, Meaning left, Meaning right) {
  return [=](std::span<const Value> values, Arena& arena) {
    const auto a = values.size() == 2 ? number_meant(values[0], left, arena) : Value::integer(0);
    const auto b = number_meant(values.back(), right, arena);
    return a && b && is_finite(*a) && is_finite(*b) ? calculate(operation, *a, *b, arena) : Value::invalid();
  };
}

Value negation(std::span<const Value> values, Arena& arena) {
  const Value truth = truth_of(values[0], arena);
  return truth.is_present() ? boolean(!is_true(truth, arena)) : truth;
}

}  // namespace

Operand compile_operator(const Expr& operation, Compiler& compiler) {
  const std::string& name = operation.text;
  const bool compares = name.find_first_of("<=>") != std::string::npos;
  if (compares && (is_state_test(operation.arguments[0]) || is_state_test(operation.arguments[1]))) {
    return compile_state_test(operation, compiler);
  }
  if (compares) return compile_comparison(operation, compiler);
  std::vector<Operand> operands = compiler.compile_all(operation.arguments);
  if (name == "AND" || name == "OR") return compile_connective(std::move(operands), name == "OR");
  if (name == "NOT") return strict(std::move(operands), negation);
  return strict(std::move(operands), calculation(name[0], compiler.meaning_of(operation.arguments.front()),
                                                 compiler.meaning_of(operation.arguments.back())));
}

}  // namespace trailkeep::mapping::expression
