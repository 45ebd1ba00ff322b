#pragma once

#include <functional>
#include <span>
#include <vector>

#include "trailkeep/mapping/expression.h"

// An expression compiles to a tree of closures.
namespace trailkeep::mapping::expression {

using params::Expr;
using params::refuse;

// One evaluation.
struct Run {
  const RowContext& row;
  // The result so far hangs on a column that the record does not carry. A token or SQLEXEC result that is
  // missing does not count.
  bool missed_column = false;
  size_t arena_bytes_before = arena().used_bytes();
  // Of the result so far. Reading a column sets it; functions read their arguments through probe().
  Meaning meaning = Meaning::Computed;

  Arena& arena() const { return *row.arena; }
};

using Operand = std::function<Value(Run&)>;

// An operand's value, for callers that may not need it after all.
struct Probe {
  Value value;
  bool missed_column = false;
  Meaning meaning = Meaning::Computed;
};
inline Probe probe(const Operand& operand, const Run& run) {
  Run apart{run.row, false, run.arena_bytes_before};
  const Value value = operand(apart);
  return {value, apart.missed_column, apart.meaning};
}

enum class Image { Row, Raw, Before, After };

class Compiler {
 public:
  Compiler(Scope& scope, const ColumnType* target) : scope_(scope), target_(target) {}

  // A function that can give text, or else a Number or a Time, goes by `wanted`.
  Operand compile(const Expr& expr, Meaning wanted = Meaning::Unknown);
  std::vector<Operand> compile_all(std::span<const Expr> exprs);
  // A column gives the source's own bytes.
  Operand compile_raw(const Expr& expr);

  // The column that an expression names, if it names one.
  std::optional<size_t> find_column(const Expr& expr) const;
  size_t require_column(const Expr& expr) const;
  // A column whose value the expression can give unchanged, if all such columns have one meaning.
  std::optional<size_t> column_behind(const Expr& expr) const;
  Meaning meaning_of(const Expr& expr) const;
  Operand read_column(size_t column, Image image);
  Operand read_lookup_result(const Expr& name);

  Scope& scope() const { return scope_; }
  const Environment& environment() const { return *scope_.environment; }
  // Null in a condition.
  const ColumnType* target() const { return target_; }
  // Of the call that is being compiled.
  Meaning wanted() const { return wanted_; }
  // Every column read so far, in order.
  const std::vector<size_t>& columns_read() const { return columns_read_; }

 private:
  Operand compile_name(const Expr& name);
  Operand compile_call(const Expr& call);

  Scope& scope_;
  const ColumnType* target_;
  Meaning wanted_ = Meaning::Unknown;
  std::vector<size_t> columns_read_;
};

// Whether the call can give this argument as its result.
bool is_result_argument(const Expr& call, size_t index);
// For the words TRUE and FALSE.
std::optional<bool> truth_named(const Expr& name);

// Keeps its own copy of the value's bytes.
Operand constant(Value value);

// Calls `body` if every argument is present; otherwise the result is INVALID, NULL or MISSING, the first of
// these that an argument is.
using Body = std::function<Value(std::span<const Value>, Arena&)>;
Operand strict(std::vector<Operand> arguments, Body body);

// Text that must be known when compiling: in quotes of either kind, or a bare word.
const std::string& literal_of(const Expr& expr, std::string_view what);
// The index of the keyword that `expr` spells, in any case.
size_t keyword_of(const Expr& expr, std::span<const std::string_view> keywords, std::string_view what);

}  // namespace trailkeep::mapping::expression
