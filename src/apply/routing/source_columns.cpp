#include "source_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"

namespace trailkeep::apply {
namespace {

std::optional<size_t> index_of(const trail::TableDef& table, const std::string& column) {
  const auto found = std::ranges::find(table.columns, column, &trail::ColumnDef::name);
  return found == table.columns.end() ? std::nullopt : std::optional<size_t>(found - table.columns.begin());
}

// The target's column for the one that stood in this place at the source, and is gone.
const TargetColumn* column_replaced_at(size_t index, const Binding& binding, const trail::TableDef& old) {
  if (index >= old.columns.size() || index_of(binding.definition(), old.columns[index].name)) return nullptr;
  const auto found = std::ranges::find_if(binding.table->columns, [&](const TargetColumn& column) {
    return equal_ignoring_case(column.name, old.columns[index].name);
  });
  return found == binding.table->columns.end() ? nullptr : &*found;
}

std::string statements_to_keep(target::Target& target, const Binding& binding, const BindingRecord& record,
                               const std::string& name) {
  const size_t index = index_of(binding.definition(), name).value();
  const trail::ColumnDef& column = binding.definition().columns[index];
  const std::string target_name = name == to_upper(name) ? to_lower(name) : name;
  const TargetColumn* replaced =
      record.definition ? column_replaced_at(index, binding, *record.definition) : nullptr;
  std::string lines;
  if (replaced != nullptr)
    lines += fmt::format("\n  if it is {}, renamed:\n    {};\n  if it is new:", replaced->name,
                         target::rename_column_sql(target, *binding.table, replaced->name, target_name));
  const ColumnType type = trail::type_of(column);
  if (type.family == ColumnType::Family::Other)
    return lines + fmt::format("\n    -- the type of {} is not supported", name);
  for (const std::string& statement : target.add_column_sql(*binding.table, {target_name, type}))
    lines += "\n    " + statement + ";";
  return lines;
}

}  // namespace

void require_every_column_kept(target::Target& target, const Binding& binding, const BindingRecord& record) {
  const params::MapSpec& map = *binding.map;
  std::vector<std::string> lost =
      map.map_all_columns ? binding.bound.outline.uncopied : binding.bound.outline.unread;
  if (!map.map_all_columns) {
    // Without USEDEFAULTS the map names each column that it wants.
    if (!record.definition || !map.use_defaults ||
        map.on_source_change == params::MapSpec::OnSourceChange::Ignore)
      return;
    std::erase_if(lost, [&](const std::string& name) { return record.unmapped.contains(name); });
  }
  if (lost.empty()) return;
  std::string statements;
  for (const std::string& name : lost) {
    const auto is_namesake = [&](const TargetColumn& column) {
      return equal_ignoring_case(column.name, name);
    };
    if (std::ranges::none_of(binding.table->columns, is_namesake))
      statements += statements_to_keep(target, binding, record, name);
  }
  params::refuse(map.location,
                 "column {} of {} has no place in {}, so its values would be lost{}{}{}\n  to leave it out, "
                 "list it under exclude_columns (COLSEXCEPT){}",
                 fmt::join(lost, ", "), binding.source->name, binding.table->name.text(),
                 map.map_all_columns ? ", which MAPALLCOLUMNS forbids" : "",
                 statements.empty()
                     ? ""
                     : "\n  to keep it, alter the table, with any default that it has at the source:",
                 statements, map.map_all_columns ? "" : ", or set `on_source_change: ignore`");
}

std::optional<PossibleRename> possible_rename_of_excluded(const params::MapSpec& map,
                                                          const trail::TableDef& old,
                                                          const trail::TableDef& current) {
  // PostgreSQL's columns keep their order, and new ones come last. Elsewhere a column can go anywhere.
  const bool keeps_order = trail::is_from_our_extract(current);
  // Whether a column is new, or is out of its old order with the excluded one.
  const auto may_be = [&](size_t candidate, size_t excluded_then, std::optional<size_t> excluded_now) {
    const std::optional<size_t> then = index_of(old, current.columns[candidate].name);
    if (!keeps_order) return !then && !excluded_now;
    if (candidate > excluded_then) return false;
    if (!excluded_now) return !then || *then < candidate;
    return then ? (*then < excluded_then) != (candidate < *excluded_now) : candidate < *excluded_now;
  };
  for (const uint16_t excluded : mapping::excluded_columns(map, old)) {
    PossibleRename rename{old.columns[excluded].name};
    const std::optional<size_t> now = index_of(current, rename.excluded);
    bool has_excluded_successor = false;
    for (size_t i = 0; i < current.columns.size(); ++i) {
      if (i == now || !may_be(i, excluded, now)) continue;
      if (!mapping::is_excluded(map, current, current.columns[i])) {
        rename.candidates.push_back(current.columns[i].name);
      } else if (i == excluded) {
        has_excluded_successor = true;
      }
    }
    if (!rename.candidates.empty() && !has_excluded_successor) return rename;
  }
  return std::nullopt;
}

}  // namespace trailkeep::apply
