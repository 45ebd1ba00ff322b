#pragma once

#include "router.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

// What it takes to bind a group's maps outside a run: a connection without the writer's lock, and a router.
struct Workbench {
  Workbench(const params::GroupSpec& group, const Services& services, const target::Login& login)
      : target(services.connect(login)),
        environment(environment_for(group, services.clock, *target)),
        history(*target, group.name),
        router(environment, *target, history, tallies) {}

  std::unique_ptr<target::Target> target;
  mapping::Environment environment;
  history::Store history;
  Tallies tallies;
  Router router;
};

}  // namespace trailkeep::apply
