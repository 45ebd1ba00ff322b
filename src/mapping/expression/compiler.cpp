#include "expression/compiler.h"

#include <algorithm>
#include <array>
#include <utility>

#include "expression/functions.h"
#include "trailkeep/base/log.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/trail/column_meaning.h"
#include "trailkeep/value/names.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping::expression {
namespace {

const std::vector<Function>& all_functions() {
  static const std::vector<Function> all = [] {
    std::vector<Function> joined;
    for (const auto group : {choice_functions(), text_functions(), binary_functions(), date_functions(),
                             environment_functions(), range_functions()}) {
      joined.insert(joined.end(), group.begin(), group.end());
    }
    return joined;
  }();
  return all;
}

template <typename Items>
std::string nearest_name(std::string_view name, const Items& items) {
  std::vector<std::string_view> names;
  names.reserve(items.size());
  for (const auto& item : items) names.emplace_back(item.name);
  return std::string(nearest_word(name, names));
}

std::string argument_counts(const Function& function) {
  if (function.most_arguments == kMany) return fmt::format("at least {}", function.least_arguments);
  if (function.least_arguments == function.most_arguments) return std::to_string(function.least_arguments);
  return fmt::format("{} to {}", function.least_arguments, function.most_arguments);
}

template <std::span<const Value> RowContext::*kImage>
Operand column_of(size_t column, Meaning meaning) {
  return [column, meaning](Run& run) {
    run.meaning = meaning;
    const Value& value = (run.row.*kImage)[column];
    run.missed_column |= value.is_absent();
    return value;
  };
}

size_t viewed_bytes(std::span<const Value> values) {
  size_t bytes = 0;
  for (const Value& value : values) bytes += value.has_view() ? value.view().size() : 0;
  return bytes;
}

// A function's result is at most a few times its arguments, but calls within calls multiply that.
void refuse_runaway(const Run& run, std::span<const Value> arguments) {
  constexpr size_t kBytesForAnyRow = size_t{8} << 20;
  constexpr size_t kTimesTheRow = 32;
  const size_t bytes = run.arena().used_bytes() - run.arena_bytes_before + viewed_bytes(arguments);
  if (bytes <= kBytesForAnyRow) return;
  size_t row_bytes = 0;
  for (const auto values : {run.row.raw_row, run.row.before, run.row.after, run.row.lookup_results})
    row_bytes += viewed_bytes(values);
  if (bytes > kBytesForAnyRow + kTimesTheRow * row_bytes)
    reject_value("an expression works on more than {} MiB plus {} times its row", kBytesForAnyRow >> 20,
                 kTimesTheRow);
}

}  // namespace

Operand constant(Value value) {
  if (!value.has_view()) return [value](Run&) { return value; };
  const auto make = value.kind() == Value::Kind::Text    ? Value::text
                    : value.kind() == Value::Kind::Bytes ? Value::bytes
                                                         : Value::big_decimal;
  return [make, bytes = std::string(value.view())](Run&) { return make(bytes); };
}

Operand strict(std::vector<Operand> arguments, Body body) {
  return [arguments = std::move(arguments), body = std::move(body)](Run& run) {
    std::array<Value, 4> few;
    const std::span<Value> values = arguments.size() <= few.size()
                                        ? std::span(few).first(arguments.size())
                                        : run.arena().make_array<Value>(arguments.size());
    Value::Kind state = Value::Kind::Text;
    bool missed_column = false;
    bool settled = false;  // no value of an absent column would change the result
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Probe argument = probe(arguments[i], run);
      values[i] = argument.value;
      missed_column |= argument.missed_column;
      if (argument.value.is_present()) continue;
      state = state == Value::Kind::Text ? argument.value.kind() : std::max(state, argument.value.kind());
      settled |= !argument.missed_column && !argument.value.is_absent();
    }
    run.missed_column |= missed_column && !settled;
    refuse_runaway(run, values);
    if (state == Value::Kind::Text) return body(values, run.arena());
    return state == Value::Kind::Invalid ? Value::invalid()
           : state == Value::Kind::Null  ? Value::null()
                                         : Value();
  };
}

const std::string& literal_of(const Expr& expr, std::string_view what) {
  if (expr.kind != Expr::Kind::Text && expr.kind != Expr::Kind::QuotedName && expr.kind != Expr::Kind::Name) {
    refuse(expr.location, "expected {} in quotes", what);
  }
  return expr.text;
}

size_t keyword_of(const Expr& expr, std::span<const std::string_view> keywords, std::string_view what) {
  const std::string_view word =
      trim(expr.kind == Expr::Kind::Call && expr.arguments.empty() ? expr.text : literal_of(expr, what));
  for (size_t i = 0; i < keywords.size(); ++i) {
    if (equal_ignoring_case(keywords[i], word)) return i;
  }
  refuse(expr.location, "{} is not {}; the nearest is {}", word, what, nearest_word(word, keywords));
}

Operand Compiler::compile(const Expr& expr, Meaning wanted) {
  switch (expr.kind) {
    case Expr::Kind::Number: {
      Arena arena;
      return constant(parse_number(expr.text, arena).value());
    }
    case Expr::Kind::Text: return constant(Value::text(expr.text));
    case Expr::Kind::Name:
    case Expr::Kind::QuotedName: return compile_name(expr);
    case Expr::Kind::Call: {
      const Meaning outer = std::exchange(wanted_, wanted);
      Operand call = compile_call(expr);
      wanted_ = outer;
      return call;
    }
    case Expr::Kind::Operator: break;
  }
  return compile_operator(expr, *this);
}

std::vector<Operand> Compiler::compile_all(std::span<const Expr> exprs) {
  std::vector<Operand> operands;
  operands.reserve(exprs.size());
  for (const Expr& expr : exprs) operands.push_back(compile(expr));
  return operands;
}

Operand Compiler::compile_raw(const Expr& expr) {
  const auto column = find_column(expr);
  return column ? read_column(*column, Image::Raw) : compile(expr);
}

std::optional<size_t> Compiler::find_column(const Expr& expr) const {
  if (expr.kind != Expr::Kind::Name && expr.kind != Expr::Kind::QuotedName) return std::nullopt;
  const auto& columns = scope_.source->columns;
  std::optional<size_t> column;
  try {
    column = find_by_name(columns, expr.text);
  } catch (const Error& error) {
    refuse(expr.location, "{}", error.what());
  }
  if (column && is_excluded(*scope_.map, *scope_.source, columns[*column])) {
    refuse(expr.location, "{} is in exclude_columns, so it is never read", expr.text);
  }
  return column;
}

size_t Compiler::require_column(const Expr& expr) const {
  if (const auto column = find_column(expr)) return *column;
  if (expr.kind != Expr::Kind::Name && expr.kind != Expr::Kind::QuotedName)
    refuse(expr.location, "expected a column");
  if (equal_ignoring_case(expr.text, "NULL")) {
    refuse(expr.location, "write @COLSTAT(NULL) for the value NULL, and `= @NULL` to test for it");
  }
  refuse(expr.location,
         "{} has no column {}; the nearest is {}. Text goes in single quotes, in YAML as in \"'text'\"",
         scope_.source->name, expr.text, nearest_name(expr.text, scope_.source->columns));
}

Operand Compiler::read_column(size_t column, Image image) {
  scope_.reads_column.resize(scope_.source->columns.size());
  scope_.reads_raw_column.resize(scope_.source->columns.size());
  (image == Image::Raw ? scope_.reads_raw_column : scope_.reads_column)[column] = true;
  columns_read_.push_back(column);
  const Meaning meaning = trail::meaning_of(scope_.source->columns[column]);
  switch (image) {
    case Image::Raw: return column_of<&RowContext::raw_row>(column, meaning);
    case Image::Before: return column_of<&RowContext::before>(column, meaning);
    case Image::After: return column_of<&RowContext::after>(column, meaning);
    case Image::Row: break;
  }
  return column_of<&RowContext::row>(column, meaning);
}

Operand Compiler::read_lookup_result(const Expr& name) {
  const size_t dot = name.kind == Expr::Kind::Name ? name.text.rfind('.') : std::string::npos;
  if (dot == std::string::npos) refuse(name.location, "expected a SQLEXEC's result, as in lookup.column");
  const std::string id = name.text.substr(0, dot);
  const auto& lookups = scope_.map->lookups;
  auto lookup = std::find_if(lookups.begin(), lookups.end(),
                             [&](const params::Lookup& each) { return equal_ignoring_case(each.id, id); });
  if (lookup == lookups.end()) {
    lookup = std::find_if(lookups.begin(), lookups.end(), [&](const params::Lookup& each) {
      return each.id == each.procedure.text() && equal_ignoring_case(each.procedure.name, id);
    });
  }
  if (lookup == lookups.end()) refuse(name.location, "this map has no SQLEXEC with the ID {}", id);

  const LookupResult wanted{static_cast<size_t>(lookup - lookups.begin()), name.text.substr(dot + 1)};
  auto& results = scope_.lookup_results;
  const auto known = std::find_if(results.begin(), results.end(), [&](const LookupResult& each) {
    return each.lookup == wanted.lookup && each.column == wanted.column;
  });
  const auto slot = static_cast<size_t>(known - results.begin());
  if (slot == results.size()) results.push_back(wanted);
  return [slot](Run& run) { return run.row.lookup_results[slot]; };
}

Operand Compiler::compile_name(const Expr& name) {
  if (const auto column = find_column(name)) return read_column(*column, Image::Row);
  if (name.kind == Expr::Kind::QuotedName) {
    log::warn("{}: {} has no column of this name, so it is read as text; write text in single quotes",
              name.location.text(), scope_.source->name);
    return constant(Value::text(name.text));
  }
  if (const auto truth = truth_named(name)) return constant(Value::integer(*truth ? 1 : 0));
  if (name.text.find('.') != std::string::npos) return read_lookup_result(name);
  if (Operand known = compile_transaction_constant(name, *this)) return known;
  return read_column(require_column(name), Image::Row);
}

Operand Compiler::compile_call(const Expr& call) {
  for (const Function& function : all_functions()) {
    if (function.name != call.text) continue;
    const size_t count = call.arguments.size();
    if (count < function.least_arguments || count > function.most_arguments) {
      refuse(call.location, "@{} takes {} argument(s), not {}", call.text, argument_counts(function), count);
    }
    return function.compile(call, *this);
  }
  if (call.text == "PRESENT" || call.text == "ABSENT") {
    refuse(call.location, "@{0} is for a test, as in `column = @{0}`", call.text);
  }
  refuse(call.location, "unknown function @{}; the nearest is @{}", call.text,
         nearest_name(call.text, all_functions()));
}

}  // namespace trailkeep::mapping::expression
