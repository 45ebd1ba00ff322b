#include "trailkeep/apply/routing/route.h"

#include <algorithm>

#include "kinds/table_kind.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {

void require_definition(const Binding& binding) {
  if (!binding.source->columns.empty()) return;
  fail(errors::kNoDefinition,
       "the trail does not describe {}, as none does before format 12.2; name a DEFGEN file that has it "
       "under `sourcedefs`",
       binding.source->name);
}

bool Route::follows_truncates() const {
  return main.map->get_truncates && kind_of(*main.map).traits.mirrors_source;
}

void Route::refuse_without_csn() const {
  fail(errors::kNoCsn,
       "the transaction has no CSN, so it is not known whether {} held it at its instantiation CSN {}; once "
       "the trail is past that, run `trailkeep instantiation clear`",
       main.target.text(), instantiation->text());
}

std::string manner_of(const params::MapSpec& map) { return std::string(kind_of(map).traits.name); }

const params::MapSpec* map_for(const BindingKey& key, const params::ReplicatSpec& group,
                               const target::Target& target) {
  uint64_t number = 0;
  for (const mapping::Match& match : mapping::matching_maps(group, trail::name_parts({key.source}))) {
    if (equal_ignoring_case(target.qualify(match.target).text(), key.target.text()) &&
        number++ == key.map_number)
      return match.map;
  }
  return nullptr;
}

const params::MapSpec* wildcard_map_of(const params::ReplicatSpec& group, const trail::TableDef& table) {
  const std::vector<mapping::Match> matches = mapping::matching_maps(group, trail::name_parts(table));
  const auto names_it = [](const mapping::Match& match) { return !match.map->source.has_wildcard(); };
  return matches.empty() || std::ranges::any_of(matches, names_it) ? nullptr : matches.front().map;
}

}  // namespace trailkeep::apply
