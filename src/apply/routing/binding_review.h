#pragma once

#include <functional>
#include <map>

#include "route.h"
#include "state/known_maps.h"
#include "trailkeep/history/store.h"

namespace trailkeep::apply {

// Compares a route that is being bound with what the group remembers of it, so that a change at the source or
// in the target neither loses a column nor lets an excluded one through. Each check throws Error(Config).
class BindingReview {
 public:
  // `on_progress` is called now and then while the trail is searched for a definition.
  BindingReview(const params::ReplicatSpec& group, const Services& services, target::Target& target,
                KnownMaps& maps, std::function<void()> on_progress);

  // Before anything is created for the route. It is in exclusion_review.cpp.
  void check_exclusions(const Route& route);
  // Before the group's maps are stored: for the tables that it already writes.
  void check_new_mapexcludes();
  // Once it is bound. The definition is then the one that the next is compared with.
  enum class FirstChange { Snapshot, Other };
  void check_and_accept(const Route& route, FirstChange first_change);
  // For a group that last ran before bindings were kept: takes each table as the trail had it at the
  // checkpoint, so that its next change is compared with something. Call write_unsaved() next.
  void adopt_definitions(const mapping::Environment& environment, history::Store& history,
                         Position checkpoint);
  // Outside a transaction, before the first write by what has been accepted.
  void save();
  // The same, inside a transaction.
  void write_unsaved();

  // For every truncate of a replica, after it has been sent and before its commit, so that no other group's
  // first row slips between.
  enum class Emptying { Truncate, Snapshot };
  void check_emptied(const BindingKey& key, const params::MapSpec& map, Emptying by);
  // Inside a transaction. Unless that is the first of its commit, what is noted may outlast a rollback.
  void note_state(const BindingKey& key, SourceState state);
  void note(const BindingKey& key, const std::function<void(BindingRecord&)>& change);
  // Whether its table has rows from another source table, or from another trail.
  bool has_other_sources(const Route& route);
  // Null if there is none. One that a DDL record began may have its names in another case.
  const BindingRecord* find(const BindingKey& key) const;
  // By their keys.
  const std::map<BindingKey, BindingRecord>& all() const { return known_; }
  Bindings& stored() { return stored_; }

 private:
  std::string accept_command(const std::string& source) const;
  void refuse_renamed_table(const Binding& binding) const;
  void refuse_unbound_rename(const Binding& binding, const trail::TableDef& other) const;
  void refuse_renamed_column(const Binding& binding, const BindingRecord& earlier) const;
  void check_source_state(const Binding& binding, const BindingRecord& record);
  void refuse_second_copy(const Route& route);
  void require_match(const params::NamePattern& exclusion, const Binding& binding);
  void refuse_misspelling(const params::NamePattern& mapexclude, const trail::TableDef& table);
  void check_first_use(const Route& route);

  const params::ReplicatSpec& group_;
  const Services& services_;
  target::Target& target_;
  KnownMaps& maps_;
  std::function<void()> on_progress_;
  Bindings stored_;
  std::map<BindingKey, BindingRecord> known_;
  std::set<BindingKey> unsaved_;
  std::vector<BindingKey> replaced_;  // by a key of another case
  std::set<const params::NamePattern*> matched_;
};

}  // namespace trailkeep::apply
