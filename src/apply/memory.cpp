#include "trailkeep/apply/memory.h"

#include "known_maps.h"
#include "trailkeep/apply/audit.h"

namespace trailkeep::apply {
namespace {

std::vector<Binding> bindings_of(Bindings& bindings, const std::optional<params::NamePattern>& sources) {
  std::vector<Binding> found = bindings.read();
  if (sources)
    std::erase_if(found, [&](const Binding& binding) {
      return !sources->matches(trail::name_parts({binding.key.source}));
    });
  return found;
}

}  // namespace

void forget_group(const params::GroupSpec& group, const Services& services, target::Target& target,
                  const std::string& other, const std::optional<params::NamePattern>& sources) {
  Bindings bindings(target, other);
  KnownMaps maps(target, group, services);
  AuditTable audit(target, group.name, services.clock);
  const std::vector<Binding> found = bindings_of(bindings, sources);
  const std::string what = fmt::format("group {}{}", other, sources ? " and " + sources->text() : "");
  target.begin();
  for (const Binding& binding : found) bindings.erase(binding.key);
  if ((sources ? 0 : maps.erase(other)) + found.size() == 0)
    fail(ExitCode::Usage, "the target remembers nothing of {}", what);
  audit.record("forget", what);
  target.commit();
}

void accept_source_change(const params::GroupSpec& group, const Services& services, target::Target& target,
                          const params::NamePattern& sources) {
  Bindings bindings(target, group.name);
  std::vector<Binding> found = bindings_of(bindings, sources);
  if (found.empty()) fail(ExitCode::Usage, "group {} has had no change of {}", group.name, sources.text());
  AuditTable audit(target, group.name, services.clock);
  target.begin();
  for (Binding& binding : found) {
    binding.source_dropped = false;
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
