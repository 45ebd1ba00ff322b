#include "trailkeep/mapping/selection.h"

#include <algorithm>

#include "trailkeep/mapping/plan.h"
#include "trailkeep/value/names.h"

namespace trailkeep::mapping {
namespace {

constexpr std::string_view kIsInvalid =
    "is INVALID for this row: a value is not the number or time that it needs";

// With the key that @RANGE hashes.
Scope scope_of_filters(const Environment& environment, const params::MapSpec& map,
                       const trail::TableDef& source) {
  Scope scope = make_scope(environment, map, source);
  std::vector<size_t> named;
  for (const std::string& name : map.key_columns) {
    if (const auto column = find_by_name(source.columns, name)) named.push_back(*column);
  }
  if (!named.empty()) scope.key_columns = std::move(named);
  return scope;
}

// "NAME" is text where no column has that name. Compared only with other text, it is a mistyped column.
void refuse_mistyped_columns(const params::Expr& expr, const trail::TableDef& source) {
  using Kind = params::Expr::Kind;
  for (const params::Expr& argument : expr.arguments) refuse_mistyped_columns(argument, source);
  const bool compares = expr.kind == Kind::Operator || expr.text == "VALONEOF" ||
                        expr.text.starts_with("STREQ") || expr.text.starts_with("STRCMP");
  const auto is_literal = [&](const params::Expr& argument) {
    return argument.kind == Kind::Text || argument.kind == Kind::Number ||
           (argument.kind == Kind::QuotedName && !find_by_name(source.columns, argument.text));
  };
  const auto quoted = std::ranges::find(expr.arguments, Kind::QuotedName, &params::Expr::kind);
  if (compares && quoted != expr.arguments.end() && std::ranges::all_of(expr.arguments, is_literal))
    params::refuse(quoted->location, "{} has no column {}", source.name, quoted->text);
}

// `c = 1 OR 2` would select every row.
void refuse_constant_conditions(const params::Expr& expr) {
  using Kind = params::Expr::Kind;
  if (expr.kind != Kind::Operator || (expr.text != "OR" && expr.text != "AND" && expr.text != "NOT")) return;
  for (const params::Expr& operand : expr.arguments) {
    if (expr.text == "OR" && (operand.kind == Kind::Number || operand.kind == Kind::Text)) {
      params::refuse(operand.location,
                     "OR joins conditions, and this is a constant; to test for several values, write "
                     "@VALONEOF(c, 1, 2)");
    }
    refuse_constant_conditions(operand);
  }
}

}  // namespace

UndecidedFilter::UndecidedFilter(const params::Location& location, std::string_view why)
    : RowError(Cause::BadValue, fmt::format("the filter at {} {}", location.text(), why)) {}

bool includes(const params::Operations& operations, trail::Change::Kind kind) {
  switch (kind) {
    case trail::Change::Kind::Insert: return operations.inserts;
    case trail::Change::Kind::Update: return operations.updates;
    case trail::Change::Kind::Delete: return operations.deletes;
    default: return false;
  }
}

Selection::Selection(Scope& scope) : scope_(scope), share_(range_share_of(*scope.map)) {
  if (scope.map->where) add({.condition = *scope.map->where}, scope);
  for (const params::Filter& filter : scope.map->filters) add(filter, scope);
}

Selection::~Selection() = default;

bool Selection::decode(Images& images, const trail::Change& change, const trail::Transaction& transaction,
                       Counts& counts) {
  try {
    images.decode(change, transaction, counts);
    return true;
  } catch (const RowError&) {
    if (empty()) throw;
    if (!probe_) probe_ = std::make_unique<FilterProbe>(*scope_.environment, *scope_.map, *scope_.source);
    if (probe_->left_out(change, transaction) != FilterProbe::LeftOut::Everything) throw;
    return false;
  }
}

void Selection::add(const params::Filter& filter, Scope& scope) {
  const params::MapSpec& map = *scope.map;
  const params::Expr& condition = filter.condition;
  const bool may_select_rows =
      (map.managed_history ||
       (map.filter_each == params::MapSpec::FilterEach::Row && !gathers_versions(map))) &&
      filter.tested.inserts && filter.tested.updates && filter.tested.deletes && !filter.raise_error;
  if (may_select_rows && condition.kind == params::Expr::Kind::Operator && condition.text == "AND") {
    for (const params::Expr& part : condition.arguments) add({.condition = part}, scope);
    return;
  }
  refuse_constant_conditions(condition);
  Expression expression(condition, scope);
  refuse_mistyped_columns(condition, *scope.source);
  Inputs inputs = inputs_of(condition, scope);
  const bool is_on_rows = may_select_rows && !inputs.reads_record && !inputs.names_image;
  if (is_on_rows) {
    selects_rows_ = true;
    row_inputs_.has_range |= inputs.has_range;
    for (const size_t column : inputs.columns) {
      scope.reads_column[column] = true;
      row_inputs_.columns.push_back(column);
    }
  }
  conditions_.push_back({filter, std::move(expression), std::move(inputs), is_on_rows});
}

bool Selection::passes(trail::Change::Kind kind, const RowContext& context) const {
  return passes(Tested::Records, kind, context);
}

bool Selection::passes_as_record(trail::Change::Kind kind, const RowContext& context) const {
  return passes(Tested::All, kind, context);
}

bool Selection::passes(Tested tested, trail::Change::Kind kind, const RowContext& context) const {
  std::optional<std::pair<const params::Filter*, Expression::Result>> undecided;
  for (const auto& [filter, expression, inputs, is_on_rows] : conditions_) {
    if ((is_on_rows && tested == Tested::Records) || !includes(filter.tested, kind)) continue;
    const Expression::Result result = expression.test(context);
    if (result == Expression::Result::Pass) continue;
    if (result == Expression::Result::NeedsAbsentColumn ||
        (result == Expression::Result::Invalid && !filter.raise_error)) {
      undecided = {&filter, result};
      continue;
    }
    if (!filter.raise_error) return false;
    throw RowError(RowError::Cause::Raised,
                   fmt::format("the filter at {} raised error {}", filter.condition.location.text(),
                               *filter.raise_error),
                   std::to_string(*filter.raise_error));
  }
  if (!undecided) return true;
  // Under an error policy every group would skip it.
  require_range_columns(context);
  throw UndecidedFilter(undecided->first->condition.location,
                        undecided->second == Expression::Result::Invalid
                            ? kIsInvalid
                            : "needs a column that the trail did not carry; have the source log the column, "
                              "or say with @PRESENT or @ABSENT what becomes of such a change");
}

Selection::Match Selection::match(const RowContext& row, const RowContext& newest) const {
  Match match = Match::In;
  for (const auto& [filter, expression, inputs, is_on_rows] : conditions_) {
    if (!is_on_rows) continue;
    // A row has a value in every column, whatever its record carries.
    const bool is_blind = ((inputs.tests_presence || inputs.reads_lookup) && !inputs.are_in(row.row)) ||
                          (inputs.reads_lookup && !inputs.are_same_in(row.row, newest.row));
    const Expression::Result result = is_blind ? Expression::Result::NeedsAbsentColumn : expression.test(row);
    if (result == Expression::Result::Fail) return Match::Out;
    if (result != Expression::Result::Pass) match = Match::Unknown;
  }
  return match;
}

void Selection::refuse_unknown(const RowContext& row) const {
  require_range_columns(row);
  for (const auto& [filter, expression, inputs, is_on_rows] : conditions_) {
    if (!is_on_rows) continue;
    const params::Location& location = filter.condition.location;
    for (const size_t column : inputs.columns) {
      if (!row.row[column].is_absent()) continue;
      throw UndecidedFilter(
          location,
          fmt::format("needs a column that the trail did not carry, {} as it was before the change; "
                      "{}, or if its values never change, give the map `filter_each: record`",
                      scope_.source->columns[column].name, how_to_log_old_values(*scope_.source)));
    }
    if (expression.test(row) == Expression::Result::Invalid) throw UndecidedFilter(location, kIsInvalid);
  }
  refuse(
      "cannot tell whether it selected the row before the change; to test each record alone, give the map "
      "`filter_each: record`");
}

void Selection::refuse(std::string_view why) const {
  throw UndecidedFilter(
      std::ranges::find(conditions_, true, &Condition::is_on_rows)->filter.condition.location, why);
}

void Selection::require_range_columns(const RowContext& context) const {
  for (const size_t column : scope_.range_columns) {
    if (!context.row[column].is_absent()) continue;
    fail(errors::kNeedsOldValues,
         "the trail did not carry column {}, so @RANGE cannot tell which group the change is for; split by "
         "columns whose old values every change has, such as the key",
         scope_.source->columns[column].name);
  }
}

void Selection::require_one_range(const RowContext& old, const RowContext& current) const {
  const auto changes = [&](size_t column) { return !same_value(old.row[column], current.row[column]); };
  const auto differs = [&](const Condition& condition) {
    return condition.inputs.has_range && condition.expression.test(old) != condition.expression.test(current);
  };
  if (std::ranges::none_of(scope_.range_columns, changes) || std::ranges::none_of(conditions_, differs))
    return;
  fail(errors::kRowChangesRange,
       "the update moves a row to another range, and no group can follow it there; apply this table with one "
       "group, or split it by columns that never change");
}

FilterProbe::FilterProbe(const Environment& environment, const params::MapSpec& map,
                         const trail::TableDef& source)
    : scope_(scope_of_filters(environment, map, source)),
      selection_(scope_),
      images_(scope_),
      old_row_(scope_) {}

FilterProbe::LeftOut FilterProbe::left_out(const trail::Change& change,
                                           const trail::Transaction& transaction) {
  const params::MapSpec& map = *scope_.map;
  if (change.kind == trail::Change::Kind::Truncate)
    return map.get_truncates ? LeftOut::Nothing : LeftOut::Everything;
  if (!includes({}, change.kind)) return LeftOut::Nothing;
  if (!includes(map.get, change.kind)) return LeftOut::Everything;
  // Only a bound map knows which source columns its keycols are under COLMATCH.
  const bool renames =
      !map.matching.names.empty() || !map.matching.prefixes.empty() || !map.matching.suffixes.empty();
  const bool lacks_range_key = renames && !map.key_columns.empty() && !scope_.range_columns.empty();
  if (selection_.empty() || !scope_.lookup_results.empty() || lacks_range_key) return LeftOut::Nothing;
  try {
    Counts uncounted;
    images_.decode(change, transaction, uncounted);
    return by_filters(change);
  } catch (const UndecidedFilter&) {
    return LeftOut::OneVersion;
  } catch (const Error& error) {
    if (error.category() != ErrorCategory::Data) throw;
    return LeftOut::Nothing;
  }
}

FilterProbe::LeftOut FilterProbe::by_filters(const trail::Change& change) {
  using Match = Selection::Match;
  const RowContext newest = images_.context(change.after ? Images::Side::After : Images::Side::Before);
  const bool has_two_versions = change.kind == trail::Change::Kind::Update && change.after;
  if (selection_.selects_rows()) {
    const Match now = selection_.match(newest, newest);
    Match was = has_two_versions ? selection_.match(old_row_.context(images_), newest) : now;
    const bool tests_record =
        was == Match::Unknown && scope_.map->filter_each == params::MapSpec::FilterEach::Record;
    if (tests_record) was = now;
    if (was == Match::Out || now == Match::Out) return was == now ? LeftOut::Everything : LeftOut::OneVersion;
    if (tests_record && now == Match::Unknown) return LeftOut::OneVersion;
  }
  const bool may_write_before = has_two_versions && change.before && gathers_versions(*scope_.map) &&
                                scope_.map->get_update_befores != params::MapSpec::Befores::None;
  const bool passes =
      selection_.passes(change.kind, newest) ||
      (may_write_before && selection_.passes(change.kind, images_.context(Images::Side::Before)));
  return passes ? LeftOut::Nothing : LeftOut::Everything;
}

}  // namespace trailkeep::mapping
