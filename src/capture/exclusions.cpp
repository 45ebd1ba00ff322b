#include "exclusions.h"

#include <algorithm>
#include <array>

namespace trailkeep::capture {
bool name_matches(const params::NamePattern& pattern, const TableName& name) {
  return pattern.matches(std::array{name.schema, name.name});
}

Exclusions::Exclusions(const params::TableList& selected, const Matches& earlier) : selected_(&selected) {
  for (const params::NamePattern& pattern : selected.excluded_tables) {
    entries_.push_back({&pattern, pattern.text()});
    if (const auto known = earlier.find(entries_.back().text); known != earlier.end())
      matches_.insert(*known);
  }
}

void Exclusions::note(TableId id, const TableName& name, Kind kind) {
  for (const Entry& entry : entries_) {
    if (entry.is_by_identity(kind) && name_matches(*entry.pattern, name)) matches_[entry.text].insert(id);
  }
}

void Exclusions::note_descendant(TableId id, TableId ancestor) {
  for (auto& [text, tables] : matches_) {
    if (tables.contains(ancestor)) tables.insert(id);
  }
}

bool Exclusions::cover(TableId id, const TableName& name, Kind kind) const {
  const auto gives_name = [&](const params::TableSelection& table) {
    return !table.name.has_wildcard() && name_matches(table.name, name);
  };
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (name_matches(*entry.pattern, name)) return true;
    if (!entry.is_by_identity(kind)) return false;
    const auto matched = matches_.find(entry.text);
    return matched != matches_.end() && matched->second.contains(id) &&
           std::ranges::none_of(selected_->tables, gives_name);
  });
}

void Exclusions::keep_only(const std::set<TableId>& existing) {
  for (auto& [text, tables] : matches_)
    std::erase_if(tables, [&](TableId id) { return !existing.contains(id); });
}

}  // namespace trailkeep::capture
