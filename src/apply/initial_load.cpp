#include "initial_load.h"

#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {

void make_room_for_snapshot(const params::GroupSpec& group, const Leg& leg, Sender& sender) {
  using ExistingRows = params::MapSpec::ExistingRows;
  const params::MapSpec& map = *leg.map;
  if (map.managed_history || mapping::gathers_versions(map) || !map.get.inserts) return;
  if (map.existing_rows == ExistingRows::Keep ||
      (map.existing_rows == ExistingRows::Stop && map.handle_collisions))
    return;

  target::Target& target = sender.drained();
  bool holds_rows = false;
  target.run(fmt::format("SELECT 1 FROM {} LIMIT 1", target.quote(leg.table->name)), {},
             [&](auto /*names*/, auto /*row*/) { return holds_rows = true; });
  if (!holds_rows) return;
  if (map.existing_rows == ExistingRows::Stop) {
    params::refuse(
        map.location,
        "{} already holds rows, and the trail has a snapshot of {}; empty the table, or give the map "
        "`existing_rows: replace`, `existing_rows: keep` or handlecollisions",
        leg.table->name.text(), leg.source->name);
  }
  if (mapping::may_share_target(group, map, trail::name_parts(*leg.source)))
    params::refuse(map.location, "{} may hold rows of other source tables, so they cannot be replaced",
                   leg.table->name.text());
  target.write({.table = leg.table, .kind = RowWrite::Kind::Truncate});
}

}  // namespace trailkeep::apply
