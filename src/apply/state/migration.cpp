#include "migration.h"

#include <map>
#include <sstream>

namespace trailkeep::apply {

// `split_at` is empty, or "--extseqno N --extrba N".
KnownMap from_format_1(KnownMap map, const std::string& split_at) {
  std::string option;
  Position position;
  if (std::istringstream(split_at) >> option >> position.seqno >> option >> position.rba)
    map.split_at = position;
  map.selection.operations = {"insert", "update", "delete"};
  map.origin = KnownMap::Origin::Format1;
  map.is_of_format_1 = true;
  return map;
}

// Each is "SOURCE into TABLE[, by map N][, beside its rows]".
void migrate_loads(target::Target& target, const std::string& group, AuditTable& audit, Bindings& bindings) {
  constexpr std::string_view kInto = " into ";
  constexpr std::string_view kByMap = ", by map ";
  constexpr std::string_view kBeside = ", beside its rows";
  target::StoredNames names(target);
  std::map<BindingKey, Load> loads;
  for (const OwnedRow& row : audit.find("load")) {
    std::string text = to_text(row[1]);
    const size_t into = text.find(kInto);
    if (row[0].view() != group || into == std::string::npos) continue;
    const Load load = text.ends_with(kBeside) ? Load::BesideOtherRows : Load::Alone;
    if (load == Load::BesideOtherRows) text.resize(text.size() - kBeside.size());
    uint64_t map_number = 1;
    if (const size_t by_map = text.rfind(kByMap); by_map != std::string::npos && by_map > into) {
      std::istringstream(text.substr(by_map + kByMap.size())) >> map_number;
      text.resize(by_map);
    }
    Load& known =
        loads[{text.substr(0, into), names.table_of(text.substr(into + kInto.size())), map_number - 1}];
    known = std::max(known, load);
  }
  for (const auto& [key, load] : loads) bindings.note_load(key, load);
}

}  // namespace trailkeep::apply
