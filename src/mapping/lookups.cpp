#include "lookups.h"

#include <fmt/format.h>

#include <algorithm>

#include "trailkeep/base/text.h"
#include "trailkeep/mapping/selection.h"

namespace trailkeep::mapping {

Lookups::Lookups(Scope& scope) : scope_(scope) {
  for (const params::Lookup& lookup : scope.map->lookups) {
    std::vector<Expression>& expressions = parameters_.emplace_back();
    for (const auto& parameter : lookup.parameters)
      expressions.emplace_back(parameter.assignment.value, scope);
  }
}

void Lookups::start_row(RowContext& context) {
  results_.assign(scope_.lookup_results.size(), Value());
  context.lookup_results = results_;
}

void Lookups::run(Stage stage, trail::Change::Kind kind, const RowContext& context, Output& output) {
  std::optional<RowError> raised;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const params::Lookup& lookup = scope_.map->lookups[i];
    const bool held_back =
        kind == trail::Change::Kind::Update && context.is_before_image && !lookup.on_before_images;
    if (lookup.before_filter != (stage == Stage::BeforeFilter) || !includes(lookup.run_on, kind) || held_back)
      continue;
    try {
      run_one(i, context, output);
    } catch (const RowError& error) {
      const RowError named = error.within("SQLEXEC " + lookup.id);
      if (lookup.on_error == params::Lookup::OnError::Fatal)
        throw Error(errors::kSqlexecFailed, named.what());
      if (lookup.on_error != params::Lookup::OnError::Raise) throw RowError(named);
      if (!raised) raised = named;
    }
  }
  if (raised) throw RowError(*raised);
}

void Lookups::run_one(size_t index, const RowContext& context, Output& output) {
  const params::Lookup& lookup = scope_.map->lookups[index];
  arguments_.clear();
  for (size_t i = 0; i < lookup.parameters.size(); ++i) {
    const Value value = parameters_[index][i].evaluate(context);
    const std::string& name = lookup.parameters[i].assignment.name;
    if (value.kind() == Value::Kind::Invalid) reject_value("parameter {} is invalid", name);
    if (value.is_absent() && lookup.parameters[i].required)
      reject_value("the trail did not carry parameter {}", name);
    if (value.is_absent()) return;
    arguments_.push_back(value);
  }

  const LookupRow& row = output.look_up(lookup, arguments_);
  for (size_t slot = 0; slot < results_.size() && !row.names.empty(); ++slot) {
    const LookupResult& wanted = scope_.lookup_results[slot];
    if (wanted.lookup != index) continue;
    const auto found = std::ranges::find_if(
        row.names, [&](const std::string& name) { return equal_ignoring_case(name, wanted.column); });
    if (found == row.names.end()) {
      fail(errors::kBadMap, "{}: SQLEXEC {} returns no column {}, only {}", lookup.location.text(), lookup.id,
           wanted.column, fmt::join(row.names, ", "));
    }
    results_[slot] = row.values[static_cast<size_t>(found - row.names.begin())].kept_in(*context.arena);
  }
}

}  // namespace trailkeep::mapping
