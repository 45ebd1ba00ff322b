// Whether the groups that share a table by @RANGE take each of its rows once (docs/scaling.md).

#include <set>

#include "trailkeep/apply/state/known_maps.h"
#include "trailkeep/base/text.h"
#include "trailkeep/history/store.h"

namespace trailkeep::apply {
namespace {

std::string options_for(Position place) {
  return fmt::format("--extseqno {} --extrba {}", place.seqno, place.rba);
}

}  // namespace

bool share_rows_by_range(const KnownMap& a, const KnownMap& b) {
  if (!equal_ignoring_case(a.source, b.source)) return false;
  // Each range of managed history has a table of its own, and one without @RANGE is a whole copy.
  if (a.is_managed || b.is_managed)
    return a.is_managed && b.is_managed && a.share.count > 1 && b.share.count > 1;
  // Without @RANGE, groups may be pouring different trails or filters into one table.
  return (a.share.count > 1 || b.share.count > 1) && equal_ignoring_case(a.target, b.target);
}

void KnownMaps::find_range_conflicts(std::vector<Error>& conflicts) {
  for (const params::MapSpec& map : group_.maps) {
    const KnownMap ours = entry_for(map);
    const KnownMap* earlier = stored(ours);
    if (ours.is_managed && earlier != nullptr && stored_in_same_share(ours) == nullptr &&
        history::Store(target_, group_.name).has_rows()) {
      conflicts.emplace_back(
          errors::kRangeSplit,
          fmt::format(
              "{}: history {} was kept with {}, and cannot continue with {}, since a row's past would lie "
              "in another table; change it back, or start new history tables from a snapshot",
              map.location.text(), ours.target, earlier->share.text(), ours.share.text()));
    }
    for (const KnownMap& theirs : others_) {
      if (group_.allow_duplicate_maps || !share_rows_by_range(ours, theirs)) continue;
      const std::optional<Error> conflict = range_conflict_between(ours, theirs);
      if (!conflict) continue;
      conflicts.emplace_back(conflict->code(),
                             fmt::format("{}: group {} takes {} to {} with {}, and this one has {}: {}",
                                         map.location.text(), theirs.group, theirs.source, theirs.target,
                                         theirs.share.text(), ours.share.text(), conflict->what()));
    }
  }
}

std::optional<Error> KnownMaps::range_conflict_between(const KnownMap& ours, const KnownMap& theirs) {
  const std::optional<Position> our_place = place_of(ours.group);
  const std::optional<Position> their_place = place_of(theirs.group);
  // Only then can this group take over with no change lost or doubled.
  const std::string retirement =
      our_place != their_place ? "" : "; if that group has stopped for good: " + forget_command(theirs.group);
  const auto alter_to = [&](Position place) {
    return fmt::format("trailkeep alter {} {}", group_.arguments, options_for(place));
  };
  if (ours.share == theirs.share) {
    return Error(
        errors::kWrittenTwice,
        "both would apply the same rows; if they read different trails, set allowduptargetmap" + retirement);
  }
  const bool joins = stored_in_same_share(ours) == nullptr;
  const bool is_new = own_.empty();
  if (ours.share.is_of_same_split(theirs.share)) {
    if (!joins || !theirs.split_at || theirs.split_at == our_place) return std::nullopt;
    return Error(
        errors::kRangeSplit,
        is_new ? "this group must join where that split began: " + alter_to(*theirs.split_at)
               : fmt::format("that split began at `{}`, where this group is not; change that group back, "
                             "and run both to one place first",
                             options_for(*theirs.split_at)));
  }
  if (!joins || our_place == their_place)
    return Error(errors::kRangeSplitWaits,
                 "their rows overlap, so this one waits until the two splits agree" + retirement);
  if (is_new && their_place) {
    return Error(errors::kRangeSplit,
                 "their rows overlap; to take over from that group, stop it and begin where it is: " +
                     alter_to(*their_place));
  }
  return Error(
      errors::kRangeSplit,
      "they stand at different places, so a new split would lose or double rows; run each with its old "
      "filter to the same place, and then change them all");
}

std::vector<std::string> KnownMaps::range_gaps() const {
  std::vector<KnownMap> all = others_;
  for (const params::MapSpec& map : group_.maps) all.push_back(entry_for(map));
  std::vector<std::string> gaps;
  for (const params::MapSpec& map : group_.maps) {
    KnownMap wanted = entry_for(map);
    std::set<uint64_t> taken;
    for (const KnownMap& other : all) {
      if (other.share.is_of_same_split(wanted.share) && equal_ignoring_case(other.source, wanted.source) &&
          other.is_managed == wanted.is_managed &&
          (wanted.is_managed || equal_ignoring_case(other.target, wanted.target)))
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
