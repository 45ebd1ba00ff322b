#pragma once

#include <map>
#include <unordered_map>

#include "footprint.h"
#include "trailkeep/apply/ddl_reach.h"
#include "trailkeep/apply/exceptions.h"
#include "trailkeep/apply/routing/router.h"
#include "trailkeep/apply/services.h"
#include "trailkeep/trail/browser.h"

namespace trailkeep::offline {

// Finds, in one reading of the trail, the changes that were applied to the rows of discarded changes since.
class LaterChanges {
 public:
  struct Finding {
    bool is_complete = false;  // the trail has all from the discarded change on
    std::string conflict;      // the first later change that it would undo, if any
  };

  LaterChanges(const params::ReplicatSpec& group, FileSystem& files, apply::Router& router,
               target::Target& target)
      : group_(group), files_(files), router_(router), target_(target) {}

  // These two come before the first call of find().
  void note_unapplied(const apply::Exception& exception) {
    unapplied_.emplace(exception.position, exception.target);
  }
  void watch(const apply::Exception& exception, Instant commit_time, const TableName& table,
             std::vector<Footprint> writes);

  // Among the changes before `end`. May use the connection.
  Finding find(uint64_t id, Position end);

 private:
  struct Watch {
    Position position;
    Instant commit_time;
    std::optional<Csn> csn;
    std::string transaction_id;
    std::vector<Footprint> writes;
    std::optional<uint64_t> seen_in_transaction;  // counted from the start of the reading
    Finding finding;
  };
  struct Table {
    std::vector<Watch*> all;
    std::set<ColumnList> keys;
    std::unordered_multimap<std::string, Watch*> by_row;
  };

  void read_to(Position end);
  void take(const trail::Browser::Item& item);
  void compare(const trail::Browser::Item& item, apply::Route& route, Table& table);
  void compare(const trail::Browser::Item& item, const Footprint& later, const TableSchema& schema,
               Table& table);
  void note(Watch& watch, const trail::Browser::Item& item, std::string_view what) const;
  void note(Table& table, const trail::Browser::Item& item, std::string_view what) const;
  void lose_track();

  const params::ReplicatSpec& group_;
  FileSystem& files_;
  apply::Router& router_;
  target::Target& target_;
  apply::KnownSources known_sources_ = apply::KnownSources::read(target_, group_);
  std::set<std::pair<Position, TableName>> unapplied_;
  std::map<uint64_t, Watch> watches_;
  std::multimap<Position, Watch*> by_position_;
  std::map<std::string, Table> tables_;  // by their names in lower case

  std::optional<trail::Browser> browser_;
  const trail::Browser::Item* next_ = nullptr;  // read, and past the end that was asked for
  bool is_stuck_ = false;
  std::optional<uint32_t> seqno_;
  uint64_t transactions_ = 0;
};

}  // namespace trailkeep::offline
