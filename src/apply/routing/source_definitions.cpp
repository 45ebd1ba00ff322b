#include "source_definitions.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "trailkeep/trail/browser.h"

namespace trailkeep::apply {
namespace {

trail::BrowseOptions browse_options_for(const params::GroupSpec& group, FileSystem& files) {
  trail::ReaderOptions options = reader_options_for(group, files);
  return {.trails = {options.trail},
          .definitions = std::move(options.definitions),
          .override_definitions = options.override_definitions};
}

}  // namespace

std::vector<trail::TableDef> source_definitions(const params::GroupSpec& group, FileSystem& files,
                                                Position from) {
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
    if (Position{item->seqno, item->rba} >= from) still_used.insert(table);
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

bool any_definition(const params::GroupSpec& group, FileSystem& files,
                    const std::function<bool(const trail::TableDef&)>& meets,
                    const std::function<void()>& on_progress) {
  constexpr uint64_t kRecordsPerReport = 4096;
  trail::BrowseOptions options = browse_options_for(group, files);
  if (std::ranges::any_of(options.definitions, meets)) return true;
  options.follow = options.passes_damage = true;
  trail::Browser browser(files, std::move(options));
  for (uint64_t records = 1; const trail::Browser::Item* item = browser.next(); ++records) {
    if (item->table != nullptr && meets(*item->table)) return true;
    if (records % kRecordsPerReport == 0) on_progress();
  }
  return false;
}

}  // namespace trailkeep::apply
