#pragma once

#include "trailkeep/operations/repair.h"

// The forms of `accept` that name no table. They are repairs as in repair.h.
namespace trailkeep::operations {

void accept_mapexcludes(const params::ReplicatSpec& group, const apply::Services& services,
                        const Confirm& confirm);

void accept_ddl(const params::ReplicatSpec& group, const apply::Services& services, Position record,
                const Confirm& confirm);

}  // namespace trailkeep::operations
