#include "known_maps.h"

#include <algorithm>
#include <map>

#include "trailkeep/apply/audit.h"
#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"

namespace trailkeep::apply {
namespace {

auto row_key_of(const KnownMap& map) { return std::tuple(map.source, map.target, map.share.number); }

std::string audit_text_of(const KnownMap& map) {
  return fmt::format("{} to {}{}", map.source, map.target,
                     map.share.count > 1 ? ", " + map.share.text() : "");
}

}  // namespace

KnownMaps::KnownMaps(target::Target& target, const params::GroupSpec& group)
    : target_(target),
      group_(group),
      table_(target, {.name = "maps",
                      .columns = {target::name_column("group_name"), target::name_column("source_table"),
                                  target::name_column("target_table"), target::integer_column("range_number"),
                                  target::integer_column("range_count"), target::text_column("range_columns"),
                                  target::integer_column("managed"), target::text_column("split_at")},
                      .key_columns = 4}) {
  read();
}

void KnownMaps::read() {
  own_.clear();
  others_.clear();
  for (const OwnedRow& row : table_.read()) {
    (row[0].view() == group_.name ? own_ : others_)
        .push_back({to_text(row[0]),
                    to_text(row[1]),
                    to_text(row[2]),
                    {target::count_in(row[3]), target::count_in(row[4]), to_text(row[5])},
                    target::count_in(row[6]) != 0,
                    to_text(row[7])});
  }
}

bool KnownMaps::cover(std::span<const std::string> source_parts, const TableName& target) const {
  return std::ranges::any_of(own_, [&](const KnownMap& map) {
    return params::NamePattern::parse(map.source).matches(source_parts) &&
           equal_ignoring_case(params::NamePattern::parse(map.target).target_for(source_parts).text(),
                               target.text());
  });
}

KnownMap KnownMaps::entry_for(const params::MapSpec& map) const {
  return {group_.name, map.source.text(), map.target.text(), mapping::range_share_of(map),
          map.managed_history};
}

const KnownMap* KnownMaps::stored(const KnownMap& map, bool in_same_share) const {
  const auto found = std::ranges::find_if(own_, [&](const KnownMap& each) {
    return each.source == map.source && each.target == map.target &&
           (!in_same_share || each.share == map.share);
  });
  return found == own_.end() ? nullptr : &*found;
}

std::string KnownMaps::place_of(const std::string& group) {
  const auto cursor = CheckpointTable(target_, group).read().value_or(Checkpoint()).cursor;
  return cursor ? fmt::format("--extseqno {} --extrba {}", cursor->position.seqno, cursor->position.rba) : "";
}

void KnownMaps::update(const Clock& clock) {
  const std::vector<Error> conflicts = range_conflicts();
  // A group that has never run leaves no trace to stop the others. One that takes part in a new split must be
  // stored before it waits, since they wait for that.
  const bool is_stranger = own_.empty() && !conflicts.empty() && place_of(group_.name).empty();
  for (const Error& error : conflicts) {
    if (error.code() != ExitCode::Temporary) throw error;
  }
  if (is_stranger) throw Error(conflicts.front());
  store(clock, !conflicts.empty());
  // Another group may have stored its maps at the same time.
  read();
  if (const std::vector<Error> left = range_conflicts(); !left.empty()) throw Error(left.front());
}

void KnownMaps::store(const Clock& clock, bool takes_over) {
  std::map<decltype(row_key_of({})), KnownMap> current;
  for (const params::MapSpec& spec : group_.maps) {
    const KnownMap map = entry_for(spec);
    current.emplace(row_key_of(map), map);
  }
  const auto is_current = [&](const KnownMap& map) {
    const auto found = current.find(row_key_of(map));
    return found != current.end() && found->second.share == map.share;
  };
  if (own_.size() == current.size() && std::ranges::all_of(own_, is_current)) return;

  table_.create_if_missing();
  AuditTable audit(target_, group_.name, clock);
  const std::string place = place_of(group_.name);
  target_.begin();
  if (!own_.empty()) {
    target_.run(fmt::format("DELETE FROM {} WHERE group_name = ?", table_.quoted_name()),
                std::array{Value::text(group_.name)});
  }
  for (const auto& [key, map] : current) {
    const KnownMap* same = stored(map, true);
    const bool is_new = stored(map, false) == nullptr;
    const std::string split_at = same != nullptr ? same->split_at : is_new && !takes_over ? "" : place;
    table_.insert({Value::text(group_.name), Value::text(map.source), Value::text(map.target),
                   target::count_value(map.share.number), target::count_value(map.share.count),
                   Value::text(map.share.columns), target::count_value(map.is_managed ? 1 : 0),
                   Value::text(split_at)});
    if (same == nullptr) audit.record("map added", audit_text_of(map));
    if (is_new && !own_.empty()) {
      log::warn("the map of {} to {} is new, and gets no change from before the checkpoint", map.source,
                map.target);
    }
  }
  for (const KnownMap& map : own_) {
    if (!is_current(map)) audit.record("map removed", audit_text_of(map));
  }
  target_.commit();
}

}  // namespace trailkeep::apply
