#include "trailkeep/apply/instantiation.h"

#include <algorithm>

#include "trailkeep/apply/audit.h"
#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"

namespace trailkeep::apply {
namespace {

using params::NamePattern;

std::vector<std::string> parts_of(const NamePattern& pattern) {
  std::vector<std::string> parts;
  parts.reserve(pattern.parts.size());
  for (const NamePattern::Part& part : pattern.parts) parts.push_back(part.text);
  return parts;
}

// What two source patterns have in common, part by part from the right; nothing if one part rules the other
// out.
std::optional<NamePattern> overlap(NamePattern a, NamePattern b) {
  if (a.parts.size() < b.parts.size()) std::swap(a, b);
  for (size_t i = 0; i < b.parts.size(); ++i) {
    NamePattern::Part& kept = a.parts[a.parts.size() - b.parts.size() + i];
    const NamePattern mine{{kept}};
    const NamePattern theirs{{b.parts[i]}};
    const bool within_mine = mine.matches(parts_of(theirs));
    if (!within_mine && !theirs.matches(parts_of(mine))) return std::nullopt;
    if (within_mine && (mine.has_wildcard() || b.parts[i].quoted)) kept = b.parts[i];
  }
  return a;
}

bool same_pair(const Instantiation& a, const Instantiation& b) {
  const auto same = [](const NamePattern& x, const NamePattern& y) {
    return x.matches(parts_of(y)) && y.matches(parts_of(x));
  };
  return same(a.source, b.source) && equal_ignoring_case(a.target.text(), b.target.text());
}

// The pairs of source and target that the group's maps make of `source`.
std::vector<Instantiation> pairs_for(const params::GroupSpec& group, const NamePattern& source,
                                     const std::optional<NamePattern>& only_target, const Csn& csn,
                                     Instant now) {
  std::vector<Instantiation> pairs;
  for (const params::MapSpec& map : group.maps) {
    const auto common = overlap(source, map.source);
    if (!common) continue;
    const TableName target = map.target.target_for(parts_of(*common));
    if (only_target && !only_target->matches(std::array{target.schema, target.name})) continue;
    const Instantiation pair{*common, map.target, csn, now};
    if (std::ranges::none_of(pairs, [&](const Instantiation& other) { return same_pair(pair, other); }))
      pairs.push_back(pair);
  }
  if (pairs.empty()) fail(ExitCode::Config, "no map of group {} takes {}", group.name, source.text());
  return pairs;
}

}  // namespace

Instantiations::Instantiations(target::Target& target)
    : target_(target),
      table_(target, {.name = "instantiation",
                      .columns = {target::name_column("source_table"), target::name_column("target_table"),
                                  target::text_column("csn"), target::instant_column("set_at")},
                      .key_columns = 2}) {
  for (const OwnedRow& row : table_.read()) {
    all_.push_back({NamePattern::parse(row[0].view()), NamePattern::parse(row[1].view()), Csn(row[2].view()),
                    to_instant(row[3].as_date_time())});
  }
  std::ranges::stable_sort(all_, {}, &Instantiation::set_at);
}

std::optional<Csn> Instantiations::find(std::span<const std::string> source_parts,
                                        const TableName& target) const {
  const Instantiation* best = nullptr;
  for (const Instantiation& entry : all_) {
    if (!entry.source.matches(source_parts)) continue;
    const TableName its_target = target_.qualify(entry.target.target_for(source_parts));
    if (!equal_ignoring_case(its_target.text(), target_.qualify(target).text())) continue;
    if (best == nullptr || best->source.has_wildcard() || !entry.source.has_wildcard()) best = &entry;
  }
  return best == nullptr ? std::nullopt : std::optional(best->csn);
}

std::vector<Instantiation> Instantiations::set(const params::GroupSpec& group, const NamePattern& source,
                                               const std::optional<NamePattern>& only_target, const Csn& csn,
                                               const Clock& clock) {
  std::vector<Instantiation> added = pairs_for(group, source, only_target, csn, clock.now());
  for (const Instantiation& pair : added) {
    const TableName table = target_.qualify(pair.target.target_for(parts_of(pair.source)));
    if (!pair.source.has_wildcard() && target_.describe(table) == nullptr) {
      log::warn("the target has no table {} yet; is {} spelt right?", table.text(), pair.source.text());
    }
  }
  std::vector<Instantiation> removed;
  std::ranges::copy_if(all_, std::back_inserter(removed), [&](const Instantiation& old) {
    return std::ranges::any_of(added, [&](const Instantiation& pair) { return same_pair(pair, old); });
  });
  replace(group, removed, added, clock);
  return added;
}

std::vector<Instantiation> Instantiations::clear(const params::GroupSpec& group, const NamePattern& source,
                                                 const std::optional<NamePattern>& only_target,
                                                 const Clock& clock) {
  const std::vector<Instantiation> pairs = pairs_for(group, source, only_target, Csn("0"), clock.now());
  std::vector<Instantiation> removed;
  for (const Instantiation& old : all_) {
    const auto shares_tables = [&](const Instantiation& pair) {
      const auto common = overlap(pair.source, old.source);
      if (!common) return false;
      const std::vector<std::string> parts = parts_of(*common);
      return equal_ignoring_case(target_.qualify(pair.target.target_for(parts)).text(),
                                 target_.qualify(old.target.target_for(parts)).text());
    };
    const auto covers = [&](const Instantiation& pair) {
      return shares_tables(pair) && pair.source.matches(parts_of(old.source));
    };
    if (std::ranges::any_of(pairs, covers)) {
      removed.push_back(old);
    } else if (std::ranges::any_of(pairs, shares_tables)) {
      fail(ExitCode::Config,
           "changes to {0} would still be passed over up to CSN {1}, which is set for {2}; clear that, or "
           "set a lower CSN for {0}",
           source.text(), old.csn.text(), old.source.text());
    }
  }
  if (!removed.empty()) replace(group, removed, {}, clock);
  return removed;
}

void Instantiations::replace(const params::GroupSpec& group, std::span<const Instantiation> removed,
                             std::span<const Instantiation> added, const Clock& clock) {
  table_.create_if_missing();
  AuditTable audit(target_, group.name, clock);
  CheckpointTable checkpoints(target_, group.name);
  const auto describe = [](const Instantiation& entry) {
    return fmt::format("{} to {} at CSN {}", entry.source.text(), entry.target.text(), entry.csn.text());
  };

  target_.begin();
  for (const Instantiation& entry : removed) {
    target_.run(
        fmt::format("DELETE FROM {} WHERE source_table = ? AND target_table = ?", table_.quoted_name()),
        std::array{Value::text(entry.source.text()), Value::text(entry.target.text())});
    audit.record("instantiation clear", describe(entry));
  }
  for (const Instantiation& entry : added) {
    table_.insert({Value::text(entry.source.text()), Value::text(entry.target.text()),
                   Value::text(entry.csn.text()), target::instant_value(entry.set_at)});
    audit.record("instantiation set", describe(entry));
  }
  checkpoints.disturb_all_groups();
  target_.commit();
}

}  // namespace trailkeep::apply
