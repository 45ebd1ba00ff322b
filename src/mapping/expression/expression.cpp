#include "trailkeep/mapping/expression.h"

#include "expression/compiler.h"
#include "expression/conversions.h"

namespace trailkeep::mapping {

namespace {

Meaning wanted_by(const ColumnType* target) {
  using Family = ColumnType::Family;
  const Family family = target != nullptr ? target->family : Family::Any;
  if (family >= Family::Date && family <= Family::TimestampTz) return Meaning::Time;
  return family >= Family::Integer && family <= Family::Float ? Meaning::Number : Meaning::Unknown;
}

}  // namespace

struct Expression::Node {
  expression::Operand operand;
  std::optional<size_t> plain_column;
};

Expression::Expression(const params::Expr& expr, Scope& scope, const ColumnType* target) {
  expression::Compiler compiler(scope, target);
  root_ = std::make_unique<const Node>(
      Node{compiler.compile(expr, wanted_by(target)), compiler.find_column(expr)});
}

Expression::Expression(Expression&&) noexcept = default;
Expression& Expression::operator=(Expression&&) noexcept = default;
Expression::~Expression() = default;

Value Expression::evaluate(const RowContext& context, Meaning* meaning) const {
  expression::Run run{context};
  const Value result = root_->operand(run);
  if (meaning != nullptr) *meaning = run.meaning;
  return result;
}

Value Expression::evaluate_if_known(const RowContext& context, Meaning* meaning) const {
  expression::Run run{context};
  const Value result = root_->operand(run);
  if (meaning != nullptr) *meaning = run.meaning;
  return run.missed_column && result.kind() != Value::Kind::Invalid ? Value() : result;
}

Expression::Result Expression::test(const RowContext& context) const {
  expression::Run run{context};
  const Value result = root_->operand(run);
  if (run.missed_column) return Result::NeedsAbsentColumn;
  const Value truth = expression::truth_of(result, run.arena());
  if (truth.kind() == Value::Kind::Invalid) return Result::Invalid;
  return expression::is_true(truth, run.arena()) ? Result::Pass : Result::Fail;
}

std::optional<size_t> Expression::plain_column() const { return root_->plain_column; }

}  // namespace trailkeep::mapping
