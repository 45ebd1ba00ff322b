#pragma once

#include "binding_review.h"
#include "router.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

// What it takes to bind a group's maps outside a run. The arguments must outlive it.
struct Workbench {
  Workbench(const params::GroupSpec& group, const Services& services,
            std::unique_ptr<target::Target> connection, const trail::Reader* reader = nullptr)
      : target(std::move(connection)),
        environment(environment_for(group, services.clock, *target, reader)),
        history(*target, group.name),
        router(environment, *target, history, tallies),
        maps(*target, group, services),
        review(group, services, *target, maps, [] {}) {}

  // For a table that the user owns. Reviews it as a run would, and stores nothing.
  void bind(Route& route) {
    router.bind_user_table(route.main);
    review.check_exclusions(route);
    review.check_and_accept(route, BindingReview::FirstChange::Other);
  }

  std::unique_ptr<target::Target> target;
  mapping::Environment environment;
  history::Store history;
  Tallies tallies;
  Router router;
  KnownMaps maps;
  BindingReview review;
};

}  // namespace trailkeep::apply
