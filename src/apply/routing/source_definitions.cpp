#include "source_definitions.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "trailkeep/trail/browser.h"

namespace trailkeep::apply {
namespace {

trail::BrowseOptions browse_options_for(const params::ReplicatSpec& group, FileSystem& files) {
  trail::ReaderOptions options = reader_options_for(group, files);
  return {.trails = {options.trail},
          .definitions = std::move(options.definitions),
          .override_definitions = options.override_definitions};
}

// Until `visit` returns false. Says whether it reached the end.
bool visit_items(const params::ReplicatSpec& group, FileSystem& files,
                 const std::function<void()>& on_progress,
                 const std::function<bool(const trail::Browser::Item&)>& visit) {
  constexpr uint64_t kRecordsPerReport = 4096;
  trail::BrowseOptions options = browse_options_for(group, files);
  options.follow = options.passes_damage = true;
  trail::Browser browser(files, std::move(options));
  for (uint64_t records = 1; const trail::Browser::Item* item = browser.next(); ++records) {
    if (!visit(*item)) return false;
    if (records % kRecordsPerReport == 0) on_progress();
  }
  return true;
}

}  // namespace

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

bool any_definition(const params::ReplicatSpec& group, FileSystem& files,
                    const std::function<bool(const trail::TableDef&)>& meets,
                    const std::function<void()>& on_progress) {
  if (std::ranges::any_of(reader_options_for(group, files).definitions, meets)) return true;
  return !visit_items(group, files, on_progress, [&](const trail::Browser::Item& item) {
    return item.table == nullptr || !meets(*item.table);
  });
}

std::vector<trail::TableDef> definitions_at(const params::ReplicatSpec& group, FileSystem& files,
                                            Position end, const std::function<void()>& on_progress) {
  std::map<std::string, trail::TableDef> latest;
  std::map<std::string, const trail::TableDef*, std::less<>> copied;
  visit_items(group, files, on_progress, [&](const trail::Browser::Item& item) {
    if (Position{item.seqno, item.rba} >= end) return false;
    const trail::TableDef* table = item.described_table();
    if (table != nullptr && !table->columns.empty() && std::exchange(copied[table->name], table) != table)
      latest[table->name] = *table;
    return true;
  });
  std::vector<trail::TableDef> definitions;
  definitions.reserve(latest.size());
  for (auto& [name, table] : latest) definitions.push_back(std::move(table));
  return definitions;
}

}  // namespace trailkeep::apply
