#include "trailkeep/apply/routing/source_definitions.h"

#include <map>
#include <unordered_set>
#include <utility>

namespace trailkeep::apply {

trail::BrowseOptions browse_options_for(const params::ReplicatSpec& group, FileSystem& files) {
  trail::ReaderOptions options = reader_options_for(group, files);
  return {.trails = {options.trail},
          .definitions = std::move(options.definitions),
          .override_definitions = options.override_definitions};
}

std::vector<trail::TableDef> source_definitions(const params::ReplicatSpec& group, FileSystem& files,
                                                Position from, std::set<std::string>* with_snapshot) {
  trail::BrowseOptions options = browse_options_for(group, files);
  // With definitions files there is something to go by before the trail has a file.
  options.follow = !options.definitions.empty();
  trail::Browser browser(files, options);
  std::vector<const trail::TableDef*> in_order;
  std::unordered_set<const trail::TableDef*> seen;
  std::unordered_set<const trail::TableDef*> still_used;
  std::map<std::string_view, const trail::TableDef*> latest;
  while (const trail::Browser::Item* item = browser.next()) {
    const trail::TableDef* table = item->described_table();
    if (table == nullptr) continue;
    if (seen.insert(table).second) in_order.push_back(table);
    if (Position{item->seqno, item->rba} >= from) {
      still_used.insert(table);
      if (with_snapshot != nullptr && item->change != nullptr &&
          item->change->kind == trail::Change::Kind::Load)
        with_snapshot->insert(table->name);
    }
    latest[table->name] = table;
  }
  std::vector<trail::TableDef> sources;
  for (const trail::TableDef* table : in_order) {
    if (still_used.contains(table) || latest[table->name] == table) sources.push_back(*table);
  }
  for (const trail::TableDef& table : options.definitions) {
    if (!latest.contains(table.name)) sources.push_back(table);
  }
  return sources;
}

}  // namespace trailkeep::apply
