// Whether the groups that share a table by @RANGE take each of its rows once (docs/scaling.md).

#include <set>

#include "known_maps.h"
#include "trailkeep/base/text.h"

namespace trailkeep::apply {

std::vector<Error> KnownMaps::range_conflicts() {
  std::vector<Error> conflicts;
  if (group_.allow_duplicate_maps) return conflicts;
  for (const params::MapSpec& map : group_.maps) {
    const KnownMap ours = entry_for(map);
    for (const KnownMap& theirs : others_) {
      // Without @RANGE, groups may be pouring different trails or filters into one table.
      if ((ours.share.count == 1 && theirs.share.count == 1) ||
          !equal_ignoring_case(ours.source, theirs.source) ||
          !equal_ignoring_case(ours.target, theirs.target))
        continue;
      const std::optional<Error> conflict = conflict_between(ours, theirs);
      if (!conflict) continue;
      conflicts.emplace_back(
          conflict->code(),
          fmt::format(
              "{}: group {} takes {} to {} with {}, and this one with {}: {}\n  if it is gone for good:  "
              "DELETE FROM {} WHERE group_name = '{}'\n  if it reads another trail, set allowduptargetmap",
              map.location.text(), theirs.group, ours.source, ours.target, theirs.share.text(),
              ours.share.text(), conflict->what(), target_.own_table("maps").text(), theirs.group));
    }
  }
  return conflicts;
}

std::optional<Error> KnownMaps::conflict_between(const KnownMap& ours, const KnownMap& theirs) {
  if (ours.share == theirs.share) return Error(ExitCode::Config, "both would apply the same rows");
  const bool joins = stored(ours, true) == nullptr;
  if (ours.share.is_of_same_split(theirs.share)) {
    if (!joins || theirs.split_at.empty() || theirs.split_at == place_of(ours.group)) return std::nullopt;
    return Error(ExitCode::Config,
                 fmt::format("it changed to that split at `{}`, so this group must join there, "
                             "as `trailkeep alter` can make a new one do",
                             theirs.split_at));
  }
  if (joins && stored(ours, false) != nullptr && place_of(theirs.group) != place_of(ours.group)) {
    return Error(
        ExitCode::Config,
        "they stand at different places, so a new split would lose or double rows; run each to the end "
        "of the trail as it was, and then change them all");
  }
  return Error(ExitCode::Temporary, "their rows overlap, so this one waits until the two splits agree");
}

std::vector<std::string> KnownMaps::range_gaps() const {
  std::vector<KnownMap> all = others_;
  for (const params::MapSpec& map : group_.maps) all.push_back(entry_for(map));
  std::vector<std::string> gaps;
  for (const params::MapSpec& map : group_.maps) {
    KnownMap wanted = entry_for(map);
    std::set<uint64_t> taken;
    for (const KnownMap& other : all) {
      // Each range of managed history has a table of its own.
      if (other.share.is_of_same_split(wanted.share) && equal_ignoring_case(other.source, wanted.source) &&
          (map.managed_history || equal_ignoring_case(other.target, wanted.target)))
        taken.insert(other.share.number);
    }
    if (taken.size() >= wanted.share.count) continue;
    for (wanted.share.number = 1; taken.contains(wanted.share.number);) ++wanted.share.number;
    gaps.push_back(fmt::format("{}: of the {} ranges of {}, groups of this target take {}; none has {} yet",
                               map.location.text(), wanted.share.count, wanted.source, taken.size(),
                               wanted.share.text()));
  }
  return gaps;
}

}  // namespace trailkeep::apply
