#include "trailkeep/apply/corrections.h"

#include "known_maps.h"
#include "trailkeep/apply/audit.h"

namespace trailkeep::apply {

void forget_group(const params::GroupSpec& group, const Services& services, target::Target& target,
                  const std::string& other, const std::optional<TableName>& table) {
  const TableSchema* described = table ? target.describe(target.qualify(*table)) : nullptr;
  if (table && described == nullptr) fail(ExitCode::Usage, "the target has no table {}", table->text());
  Bindings bindings(target, other);
  bindings.create_if_missing();
  KnownMaps maps(target, group, services);
  AuditTable audit(target, group.name, services.clock);
  const std::vector<Binding> found = bindings.read();
  if (found.empty() && !maps.knows(other))
    fail(ExitCode::Usage, "the target remembers nothing of group {}", other);
  target.begin();
  for (const Binding& binding : found) {
    if (!table || binding.key.target == described->name) bindings.erase(binding.key);
  }
  if (table) {
    bindings.write({.key = {"", described->name}, .state = SourceState::Forgotten});
  } else {
    maps.erase(other);
  }
  audit.record("forget", fmt::format("group {}{}", other, table ? " in " + described->name.text() : ""));
  target.commit();
}

void accept_source_change(const params::GroupSpec& group, const Services& services, target::Target& target,
                          const params::NamePattern& sources) {
  Bindings bindings(target, group.name);
  std::vector<Binding> found = bindings.read();
  std::erase_if(found, [&](const Binding& binding) {
    return binding.state == SourceState::Forgotten ||
           !sources.matches(trail::name_parts({binding.key.source}));
  });
  if (found.empty()) fail(ExitCode::Usage, "group {} has had no change of {}", group.name, sources.text());
  AuditTable audit(target, group.name, services.clock);
  target.begin();
  for (Binding& binding : found) {
    binding.state = SourceState::Present;
    // With those gone from the old definition, none can seem to be renamed in the next.
    if (binding.definition)
      std::erase_if(binding.definition->columns,
                    [&](const trail::ColumnDef& column) { return binding.excluded.contains(column.name); });
    bindings.write(binding);
  }
  audit.record("accept", sources.text());
  target.commit();
}

}  // namespace trailkeep::apply
