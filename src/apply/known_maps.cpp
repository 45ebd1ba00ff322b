#include "known_maps.h"

#include <algorithm>
#include <set>

#include "trailkeep/apply/audit.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"

namespace trailkeep::apply {

KnownMaps::KnownMaps(target::Target& target, const params::GroupSpec& group)
    : target_(target),
      group_(group),
      table_(target, {.name = "maps",
                      .columns = {target::name_column("group_name"), target::name_column("source_table"),
                                  target::name_column("target_table")},
                      .key_columns = 3}),
      rows_(table_.read({Value::text(group.name)})) {}

bool KnownMaps::cover(std::span<const std::string> source_parts, const TableName& target) const {
  return std::ranges::any_of(rows_, [&](const OwnedRow& row) {
    return params::NamePattern::parse(row[1].view()).matches(source_parts) &&
           equal_ignoring_case(params::NamePattern::parse(row[2].view()).target_for(source_parts).text(),
                               target.text());
  });
}

void KnownMaps::update(const Clock& clock) {
  using Pairs = std::set<std::pair<std::string, std::string>>;
  Pairs stored;
  Pairs current;
  for (const OwnedRow& row : rows_) stored.emplace(row[1].view(), row[2].view());
  for (const params::MapSpec& map : group_.maps) current.emplace(map.source.text(), map.target.text());
  if (stored == current) return;

  table_.create_if_missing();
  AuditTable audit(target_, group_.name, clock);
  target_.begin();
  target_.run(fmt::format("DELETE FROM {} WHERE group_name = ?", table_.quoted_name()),
              std::array{Value::text(group_.name)});
  for (const auto& [source, target] : current) {
    table_.insert({Value::text(group_.name), Value::text(source), Value::text(target)});
    if (stored.erase({source, target}) > 0) continue;
    audit.record("map added", fmt::format("{} to {}", source, target));
    if (!rows_.empty())
      log::warn("the map of {} to {} is new, and gets no change from before the checkpoint", source, target);
  }
  for (const auto& [source, target] : stored)
    audit.record("map removed", fmt::format("{} to {}", source, target));
  target_.commit();
}

}  // namespace trailkeep::apply
