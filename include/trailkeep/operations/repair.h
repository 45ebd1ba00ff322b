#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "trailkeep/apply/checkpoint.h"
#include "trailkeep/apply/services.h"

// Moving a stopped group by hand. Each call takes the writer's lock, and commits the new checkpoint together
// with an audit row.
namespace trailkeep::operations {

// Shows what is about to be done. It throws to leave everything as it is.
using Confirm = std::function<void(const std::string& preview)>;

using Destination = std::variant<Position, apply::StartPoint>;

void alter(const params::GroupSpec& group, const apply::Services& services, const Destination& destination,
           const Confirm& confirm);

// Each part that is given must fit.
struct TransactionName {
  std::optional<Position> begin;
  std::optional<Csn> csn;
  std::string id;
};

// Passes over the group's next transaction, and keeps its changes as exceptions.
void skip(const params::GroupSpec& group, const apply::Services& services, const TransactionName& name,
          const Confirm& confirm);

}  // namespace trailkeep::operations
