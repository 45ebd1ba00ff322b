#include "routine.h"

#include <algorithm>

#include "sql.h"
#include "trailkeep/value/names.h"

namespace trailkeep::target {

std::vector<Value> Routine::arrange(std::span<const std::string> names, std::span<const Value> values) const {
  std::vector<Value> arranged(parameters.size());
  for (size_t i = 0; i < names.size(); ++i) {
    arranged[find_by_name(parameters, names[i]).value()] = values[i].is_present() ? values[i] : Value::null();
  }
  return arranged;
}

const Routine& choose_routine(std::span<const Routine> candidates, const TableName& name,
                              std::span<const std::string> parameter_names) {
  const Routine* best = nullptr;
  for (const Routine& routine : candidates) {
    const bool takes_all =
        std::all_of(parameter_names.begin(), parameter_names.end(), [&](const std::string& each) {
          const auto index = find_by_name(routine.parameters, each);
          return index && routine.parameters[*index].in;
        });
    if (!takes_all || !equal_ignoring_case(routine.name.text(), name.text())) continue;
    if (best == nullptr || (best->name != name && routine.name == name)) best = &routine;
  }
  if (best != nullptr) return *best;
  std::string list;
  for (const std::string& each : parameter_names) append_item(list, each);
  fail(errors::kStatementRefused, "there is no procedure or function {}({})", name.text(), list);
}

}  // namespace trailkeep::target
