#pragma once

#include <functional>

#include "trailkeep/apply/instantiation.h"

namespace trailkeep::offline {

struct CatchUp {
  std::vector<apply::Instantiation> entries;
  uint64_t changes = 0;
  std::set<std::string> awaited;  // other groups that feed the tables, and stop until they have caught up too
};

// For tables of the user's that were loaded at a CSN which the group has passed. In one commit it sets that
// CSN, and applies their changes from there to the checkpoint. `writer` must hold the group's lock. No error
// policy applies: any error leaves everything as it was.
CatchUp catch_up(const params::ReplicatSpec& group, const apply::Services& services,
                 std::unique_ptr<target::Target> writer, const apply::InstantiationRequest& request,
                 const std::function<void(const std::string&)>& confirm_repeat);

}  // namespace trailkeep::offline
