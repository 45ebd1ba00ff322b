#pragma once

#include <string>

#include "fixture/fixture.h"
#include "trailkeep/apply/applier.h"
#include "trailkeep/base/log.h"
#include "trailkeep/params/load.h"

namespace trailkeep::test {

inline params::ReplicatSpec load_group(const Fixture& fixture) {
  log::set_level(log::Level::Error);
  return params::load_replicat(real_files(), fixture.group_file(),
                               {fixture.trail_prefix(), fixture.db.url(), fixture.folder / "state"});
}

// Steps to the end of the trail, through temporary failures. Returns the error that stopped the group, if
// any.
inline std::string apply_all(apply::Applier& applier) {
  for (int failures = 0;;) {
    try {
      if (applier.step().kind != apply::Step::Kind::Busy) return "";
    } catch (const Error& error) {
      if (!error.is_temporary() || ++failures > 2000) return error.what();
    }
  }
}

}  // namespace trailkeep::test
