#pragma once

#include "trailkeep/apply/routing/route.h"
#include "trailkeep/apply/routing/trail_definitions.h"
#include "trailkeep/apply/state/known_maps.h"
#include "trailkeep/apply/state/setup.h"

namespace trailkeep::apply {

// Tells whether the rows that a table holds before its first change are accounted for by a CSN.
//
// A CSN that is set for one table always accounts for it. A wildcard's CSN, or the group's start point, would
// seem to account for any table, also one that was loaded from a later export. So each accounts only for the
// tables that held rows when the group first started with it, and those are listed then.
class LoadedTables {
 public:
  LoadedTables(const params::ReplicatSpec& group, target::Target& target, KnownMaps& maps, GroupSetup& setup)
      : group_(group), target_(target), maps_(maps), setup_(setup) {}

  // At a start, outside a transaction.
  void list_new_loads(const std::function<void()>& on_progress);
  // For a bound table's first change. Throws if its rows could be doubled.
  void require_csn(const Route& route, Bindings& bindings, TrailDefinitions& trail);

 private:
  struct Pair {
    params::NamePattern source;
    params::NamePattern target;
  };

  // One that the group has yet to reach, for a table that the target lacks; null if there is none.
  const Instantiation* stray_csn();
  // The same, for one that would be this table's, but names no source table of the trail.
  const Instantiation* misnamed_csn(const Binding& binding, TrailDefinitions& trail);
  bool is_listed(const TableName& table, const std::string& load) const;
  bool takes(const Pair& pair, const TableName& table) const;

  const params::ReplicatSpec& group_;
  target::Target& target_;
  KnownMaps& maps_;
  GroupSetup& setup_;
  std::optional<const Instantiation*> stray_csn_;
};

}  // namespace trailkeep::apply
