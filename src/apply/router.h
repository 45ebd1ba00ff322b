#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "tallies.h"
#include "trailkeep/apply/instantiation.h"
#include "trailkeep/history/store.h"
#include "trailkeep/mapping/plan.h"

namespace trailkeep::apply {

// A map's way from one source definition to one target table.
struct Leg {
  const params::MapSpec* map = nullptr;
  const trail::TableDef* source = nullptr;
  TableName target;  // as the map spells it

  // From when it is first bound.
  const TableSchema* table = nullptr;
  std::unique_ptr<trail::TableDef> assumed_source;
  mapping::BoundPlan bound;
  bool lays_snapshot_over = false;  // the rows of an earlier one, which the map keeps
};

// Throws Error(Config) if nothing describes the source's columns.
void require_definition(const Leg& leg);
std::string manner_of(const params::MapSpec& map);

struct Route {
  Leg main;
  std::optional<Leg> for_exceptions;
  uint64_t map_number = 0;  // among the maps of this source onto this target
  std::optional<Csn> instantiation;
  Tallies::Entry* tally = nullptr;

  // The target table already held this transaction when it was loaded.
  bool predates(const trail::Transaction& transaction) const {
    return instantiation && !transaction.is_snapshot && transaction.csn && *transaction.csn <= *instantiation;
  }
};

// Finds the routes of each source definition, and binds them to the target's tables when they are first
// needed.
class Router {
 public:
  Router(const mapping::Environment& environment, target::Target& target, history::Store& history,
         Tallies& tallies);

  // Neither uses the target's connection. Both throw Error(Config).
  std::span<Route> routes_of(const trail::TableDef& source);
  bool is_bound_for(const trail::Transaction& transaction);

  // Outside a target transaction: it may create or alter history tables.
  void bind_for(const trail::Transaction& transaction);
  // Binds a leg onto a table that the user owns, and changes nothing in the target.
  void bind_user_table(Leg& leg);

 private:
  std::vector<Route> resolve(const trail::TableDef& source);
  void refuse_lookalikes(const Leg& leg);
  const TableSchema* refresh(const TableName& name);
  void bind(Leg& leg);
  void bind_described(Leg& leg);

  const mapping::Environment& environment_;
  target::Target& target_;
  history::Store& history_;
  Tallies& tallies_;
  Instantiations instantiations_;

  std::unordered_map<const trail::TableDef*, std::vector<Route>> routes_;
  std::map<TableName, const TableSchema*> tables_;  // one description of each, shared by all its plans
  std::map<std::string, std::string> schema_by_target_;
  std::map<std::tuple<const params::MapSpec*, std::string, std::string>, std::string> source_by_lookalike_;
};

}  // namespace trailkeep::apply
