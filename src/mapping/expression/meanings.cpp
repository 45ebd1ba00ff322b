// What is known of an expression's result before any row is seen.

#include "expression/compiler.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/column_meaning.h"

namespace trailkeep::mapping::expression {
namespace {

bool asks_for_csn(const Expr& call) {
  return call.text == "GETENV" && call.arguments.size() == 2 &&
         (equal_ignoring_case(trim(call.arguments[1].text), "CSN") ||
          equal_ignoring_case(trim(call.arguments[1].text), "SCN"));
}

}  // namespace

bool is_result_argument(const Expr& call, size_t index) {
  const std::string& name = call.text;
  const bool is_last = index + 1 == call.arguments.size();
  if (name == "IF" || name == "EVAL") return index % 2 == 1 || is_last;
  if (name == "CASE") return index > 0 && (index % 2 == 0 || is_last);
  return name == "COMPUTE" || name == "BEFORE" || name == "AFTER" || name == "BEFOREAFTER";
}

std::optional<bool> truth_named(const Expr& name) {
  if (name.kind != Expr::Kind::Name) return std::nullopt;
  if (equal_ignoring_case(name.text, "TRUE")) return true;
  return equal_ignoring_case(name.text, "FALSE") ? std::optional(false) : std::nullopt;
}

std::optional<size_t> Compiler::column_behind(const Expr& expr) const {
  if (expr.kind != Expr::Kind::Call) return find_column(expr);
  const auto& columns = scope_.source->columns;
  std::optional<size_t> first;
  for (size_t i = 0; i < expr.arguments.size(); ++i) {
    const auto column = is_result_argument(expr, i) ? column_behind(expr.arguments[i]) : std::nullopt;
    if (!column) continue;
    if (!first) first = column;
    if (trail::meaning_of(columns[*column]) != trail::meaning_of(columns[*first])) return std::nullopt;
  }
  return first;
}

Meaning Compiler::meaning_of(const Expr& expr) const {
  if (const auto column = column_behind(expr)) return trail::meaning_of(scope_.source->columns[*column]);
  if (expr.kind == Expr::Kind::Number || expr.kind == Expr::Kind::Operator) return Meaning::Number;
  if (truth_named(expr)) return Meaning::Boolean;
  return expr.kind == Expr::Kind::Call && asks_for_csn(expr) ? Meaning::Csn : Meaning::Unknown;
}

}  // namespace trailkeep::mapping::expression
