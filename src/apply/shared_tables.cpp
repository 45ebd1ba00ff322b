// What groups that write to one table must know of each other: that they do not write the same changes, and
// that none empties the table (docs/scaling.md).

#include <algorithm>

#include "known_maps.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {
namespace {

using params::NamePattern;

// Two different conditions are taken at the user's word, as selecting different rows.
bool may_overlap(const MapSelection& a, const MapSelection& b) {
  return std::ranges::find_first_of(a.operations, b.operations) != a.operations.end() &&
         (a.condition.empty() || b.condition.empty() || equal_ignoring_case(a.condition, b.condition));
}

}  // namespace

// A trail may be copied or mounted elsewhere, and two hosts may have different trails at one path. So the
// path counts only where the files cannot tell.
bool KnownMaps::reads_our_trail(const std::string& group) {
  using Origin = trail::Reader::Origin;
  const Checkpoint checkpoint = checkpoint_of(group);
  if (checkpoint.cursor) {
    trail::Reader reader(services_.files, reader_options_for(group_, services_.files));
    const Origin origin = reader.origin_of(*checkpoint.cursor);
    if (origin != Origin::Unknown) return origin == Origin::ThisTrail;
  }
  const std::string trail = trail_path_of(group_);
  return checkpoint.trail == trail || std::ranges::any_of(others_, [&](const KnownMap& map) {
           return map.group == group && map.trail == trail;
         });
}

bool KnownMaps::write_same_changes(const KnownMap& ours, const KnownMap& theirs) const {
  if (theirs.is_managed || !may_overlap(ours.selection, theirs.selection) ||
      share_rows_by_range(ours, theirs))
    return false;
  const auto common = mapping::overlap(NamePattern::parse(ours.source), NamePattern::parse(theirs.source));
  if (!common) return false;
  const std::vector<std::string> parts = mapping::parts_of(*common);
  const auto table_of = [&](const KnownMap& map) {
    return target_.qualify(NamePattern::parse(map.target).target_for(parts)).text();
  };
  return !ours.excludes(parts) && !theirs.excludes(parts) &&
         equal_ignoring_case(table_of(ours), table_of(theirs));
}

// Only for a map that is new or has changed, so that the group which came first runs on.
void KnownMaps::find_doubled_maps(std::vector<Error>& conflicts) {
  if (group_.allow_duplicate_maps || others_.empty()) return;
  for (const params::MapSpec& map : group_.maps) {
    const KnownMap ours = entry_for(map);
    const KnownMap* earlier = stored(ours);
    if (ours.is_managed || (earlier != nullptr && earlier->selection == ours.selection)) continue;
    for (const KnownMap& theirs : others_) {
      if (!write_same_changes(ours, theirs) || (earlier != nullptr && write_same_changes(*earlier, theirs)) ||
          !reads_our_trail(theirs.group))
        continue;
      const std::optional<Position> place = place_of(theirs.group);
      const std::string take_over = !place || place == place_of(group_.name)
                                        ? ""
                                        : fmt::format("trailkeep alter {} --extseqno {} --extrba {}, then ",
                                                      group_.arguments, place->seqno, place->rba);
      conflicts.emplace_back(
          ExitCode::Config,
          fmt::format("{}: group {} already takes {} from this trail to {}, so rows would be written twice\n"
                      "  if that group's file has changed, start it first; if you mean both to write, set "
                      "allowduptargetmap\n"
                      "  to take over from it, stop it, then:  {}{}",
                      map.location.text(), theirs.group, theirs.source, theirs.target, take_over,
                      forget_command(theirs.group)));
    }
  }
}

void KnownMaps::require_sole_writer(const BindingKey& key, Bindings& bindings, std::string_view purpose,
                                    std::string_view way_on) {
  const auto refuse = [&](const std::string& group, const std::string& source, const std::string& other_way) {
    fail(ExitCode::Config, "{} may hold rows that group {} wrote from {}, and {} would remove them; {}\n  {}",
         key.target.text(), group, source, purpose, way_on, other_way);
  };
  read();
  const std::vector<std::string> parts = trail::name_parts({.name = key.source});
  for (const Bindings::Writer& writer : bindings.writers_of(key.target)) {
    if (writer.group == group_.name) continue;
    const bool still_writes = std::ranges::any_of(others_, [&](const KnownMap& map) {
      return map.group == writer.group && map.covers(parts, key.target);
    });
    // The rows of a map that has moved to this group are ours.
    if (writer.key.source != key.source || still_writes || !reads_our_trail(writer.group)) {
      refuse(writer.group, writer.key.source,
             fmt::format("if that group no longer writes to it, and its rows may go:  {} --table {}",
                         forget_command(writer.group), shell_word(writer.key.source)));
    }
  }
  for (const KnownMap& map : others_) {
    if (map.origin != KnownMap::Origin::Format1 || map.is_managed) continue;
    const auto sources =
        mapping::sources_of(key.target, NamePattern::parse(map.source), NamePattern::parse(map.target));
    if (!sources || map.excludes(mapping::parts_of(*sources))) continue;
    refuse(map.group, sources->text(),
           "if it has no such source, name that under its mapexclude and start it; if it has stopped for "
           "good:  " +
               forget_command(map.group));
  }
}

}  // namespace trailkeep::apply
